"""The time of the peers' networks alone on one picture: untrained, in float32, under the faster runtime."""

import tempfile
import warnings
from functools import cache
from pathlib import Path

import torch
from torch import nn

from benchmarks.timing import seconds
from coronaria.models.runtime import run_graph


@cache
def yolo_seconds() -> float:
    """YOLOv8s-seg with 25 classes at 512 px."""
    from coronaria.training.networks.yolo import SegmentationModel

    network = SegmentationModel("yolov8s-seg.yaml", nc=25, verbose=False).eval().fuse(verbose=False)
    network.model[-1].export, network.model[-1].format = True, "onnx"
    return _fastest(network, (3, 512, 512), repeats=9)


@cache
def nnunet_seconds() -> float:
    """nnU-Net 2D's default plan for 512 px."""
    from dynamic_network_architectures.architectures.unet import PlainConvUNet

    network = PlainConvUNet(
        input_channels=1,
        n_stages=8,
        features_per_stage=[32, 64, 128, 256, 512, 512, 512, 512],
        conv_op=nn.Conv2d,
        kernel_sizes=3,
        strides=[1, *[2] * 7],
        n_conv_per_stage=2,
        num_classes=3,
        n_conv_per_stage_decoder=2,
        conv_bias=True,
        norm_op=nn.InstanceNorm2d,
        norm_op_kwargs={"affine": True},
        nonlin=nn.LeakyReLU,
        nonlin_kwargs={"inplace": True},
    )
    return _fastest(network, (1, 512, 512), repeats=3)


@cache
def cascade_seconds() -> float:
    """The OCT paper's DeepLabV3+ and MA-Net, both on ResNet-50 at 1024 px."""
    import segmentation_models_pytorch as smp

    networks = (smp.DeepLabV3Plus, 3), (smp.MAnet, 1)
    return sum(
        _fastest(build("resnet50", encoder_weights=None, classes=classes), (3, 1024, 1024), repeats=1)
        for build, classes in networks
    )


@torch.no_grad()
def _fastest(network: nn.Module, shape: tuple[int, int, int], *, repeats: int) -> float:
    image = torch.rand(1, *shape)
    network.eval()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        graph = Path(folder) / "peer.onnx"
        torch.onnx.export(network, (image,), graph, input_names=["image"], dynamo=False)
        runtime_s = seconds(lambda: run_graph(graph, {"image": image.numpy()}), repeats=repeats)
    return min(runtime_s, seconds(lambda: network(image), repeats=repeats))
