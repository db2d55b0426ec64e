// The handles on a selected lesion's ends and references, which slide along its vessel.

const STEM_LENGTH = 22;

const HANDLE_KINDS = {
  end: { side: 0, correction: "SetLesionEnds", fields: ["start_px", "end_px"] },
  reference: { side: 1, correction: "SetReference", fields: ["proximal_px", "distal_px"] },
};

/** Draws the handles; `onDrop(correction)` is called when one has been moved. */
function drawHandles(stage, curve, finding, onDrop) {
  const references = finding.references.map((index, k) => index ?? finding.extent[k]);
  for (const [name, indices] of [["end", finding.extent], ["reference", references]]) {
    const { side, correction, fields } = HANDLE_KINDS[name];
    indices.forEach((start, which) => {
      const group = stage.handles.appendChild(svgElement("g", { class: name }));
      const [stem, knob] = ["stem", "knob"].map((part) => group.appendChild(svgElement("path", { class: part })));
      const knobAt = (index) => {
        const line = crossing(curve, index, side ? "right" : "left");
        return line.pointAt(line.span + STEM_LENGTH * stage.px);
      };
      const place = (index) => {
        stem.setAttribute("d", svgPath([curve.across(index)[1 - side], knobAt(index)]));
        knob.setAttribute("d", `M${knobAt(index)}h0.01`);
      };
      place(start);
      knob.onpointerdown = (event) => {
        if (event.button !== 0) return;
        event.stopPropagation();
        const moved = [...indices];
        const grip = stage.pointAt(event).map((value, axis) => value - curve.middle(start)[axis]);
        const slide = (now) => {
          const point = stage.pointAt(now).map((value, axis) => value - grip[axis]);
          place((moved[which] = nearestIndex(curve.data.x, (_, k) => distanceBetween(curve.middle(k), point))));
        };
        follow(event, slide, () => {
          if (moved[which] === start) return;
          const points = [...moved].sort((a, b) => a - b).map((index, k) => [fields[k], curve.middle(index)]);
          onDrop({ kind: correction, position_px: finding.position_px, ...Object.fromEntries(points) });
        });
      };
    });
  }
}
