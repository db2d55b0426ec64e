// The tools. Each gathers its input, which `make` turns into one action, or null to drop it.
//
// `clicks` asks for points, `stroke` for a drawn line, and `range` for two frames.

const VESSELS = ["angio", "ct"];
const ANY = [...VESSELS, "oct"];

const stretchTool = (key, label, what) => ({
  key, label, for: VESSELS, clicks: 2, hint: `${label}: click one end, then the other`,
  make: ([start_px, end_px]) => ({ kind: "MarkStretch", what, start_px, end_px }),
});

const pointTool = (key, label, what, modalities) => ({
  key, label, for: modalities, clicks: 1, hint: `${label}: click the place`,
  make: ([position_px]) => ({ kind: "MarkPoint", what, position_px }),
});

const framesTool = (key, label, what) => ({
  key, label, for: ["oct"], range: true,
  make: ([frame, last_frame]) => ({ kind: "MarkFrames", what, frame, last_frame }),
});

const lesionFramesTool = (key, label, what) => ({
  key, label, for: ["oct"], range: true, needsFinding: true,
  make: ([first_frame, last_frame], { finding }) => ({ kind: "SetLesionFrames", what, frame: finding.frame, first_frame, last_frame }),
});

const outlineTool = (key, label, target) => ({
  key, label, for: ["oct"], stroke: true, hint: `${label}: hold the button and go round it`,
  make: (points) => ({ kind: "DrawOutline", target, outline_px: closedEvenly(points) }),
});

function arcBetween(points, centre) {
  const [start, end] = points.map(([x, y]) => (Math.atan2(y - centre[1], x - centre[0]) * 180) / Math.PI);
  return { start_deg: (start + 360) % 360, arc_deg: (end - start + 360) % 360 };
}

const TOOLS = [
  {
    key: "a", label: "Add lesion", for: VESSELS, clicks: 2, hint: "Add lesion: click before it, then after it",
    make: ([start_px, end_px]) => ({ kind: "AddLesion", start_px, end_px }),
  },
  {
    key: "x", label: "Reject finding", for: ANY, needsFinding: true,
    make: (_, { finding }) => ({ kind: "RejectLesion", frame: finding.frame, position_px: finding.position_px ?? [0, 0] }),
  },
  {
    key: "t", label: "Trace edge", for: VESSELS, stroke: true, hint: "Trace edge: hold the button and follow the true edge",
    make: (points, { viewer }) => {
      const stop = viewer.stopNear(points[points.length >> 1]);
      return stop ? { kind: "MoveContour", ...tracedEdge(stop.curve, points) } : toast("no vessel is measured on this frame", true);
    },
  },
  {
    key: "r", label: "Rename segment", for: VESSELS, clicks: 1, hint: "Rename segment: click it",
    make: async ([position_px], { segments }) => {
      const name = await askName(segments);
      return name && { kind: "RenameSegment", position_px, name };
    },
  },
  {
    key: "r", label: "Name segment", for: ["oct"],
    make: async (_, { segments }) => {
      const name = await askName(segments);
      return name && { kind: "RenameSegment", position_px: [0, 0], name };
    },
  },
  { key: "f", label: "Use this frame", for: ["angio"], always: true, make: () => ({ kind: "ChooseFrame" }) },
  outlineTool("d", "Draw lumen", "lumen"),
  outlineTool("c", "Draw cap", "fibrous_cap"),
  {
    key: "a", label: "Set lipid arc", for: ["oct"], clicks: 2, hint: "Lipid arc: click its start, then its end, clockwise",
    make: (points, { section }) =>
      section?.centre_px ? { kind: "SetLipidArc", ...arcBetween(points, section.centre_px) } : toast("draw the lumen first", true),
  },
  { key: "v", label: "No cap here", for: ["oct"], make: () => ({ kind: "DrawOutline", target: "fibrous_cap", outline_px: [] }) },
  { key: "b", label: "No lipid here", for: ["oct"], make: () => ({ kind: "SetLipidArc", start_deg: 0, arc_deg: 0 }) },
  framesTool("u", "Exclude frames", "excluded"),
  framesTool("s", "Stented frames", "stented"),
  framesTool("y", "Target frames", "target"),
  lesionFramesTool("e", "Lesion ends", "ends"),
  lesionFramesTool("g", "References", "references"),
  pointTool("b", "Occlusion", "occlusion", VESSELS),
  stretchTool("u", "Unreadable", "unreadable"),
  stretchTool("y", "Target stretch", "target"),
  stretchTool("s", "Stent", "stent"),
  stretchTool("g", "Graft", "graft"),
  pointTool("k", "Napkin ring", "napkin_ring", ["ct"]),
  { ...pointTool("v", "No plaque here", "no_plaque", ["ct"]), hint: "No plaque here: click it. One with a lesion stays until you reject that" },
  pointTool("m", "Left main's end", "left_main_end", ["ct"]),
  {
    key: "c", label: "Scale: catheter", for: ["angio"], clicks: 2, hint: "Catheter: click two points along a straight part",
    make: async ([start_px, end_px]) => {
      const french = await askNumber("Catheter size, French", { min: 1, max: 30, value: 6 });
      return french && { kind: "CalibrateOnCatheter", start_px, end_px, french };
    },
  },
  {
    key: "l", label: "Scale: length", for: ANY, clicks: 2, hint: "Known length: click one end, then the other",
    make: async ([start_px, end_px]) => {
      const length_mm = await askNumber("Length, mm", { min: 0.01, max: 1000 });
      return length_mm && { kind: "CalibrateOnLength", start_px, end_px, length_mm };
    },
  },
  { key: "p", label: "Confirm plaque", for: ["oct", "ct"], make: (_, { seen }) => ({ kind: "ConfirmPlaque", frames: [...seen] }) },
  { label: "Reject scan", for: ANY, make: () => ({ kind: "RejectScan" }) },
  { label: "Start again", for: ANY, always: true, make: () => ({ kind: "StartAgain" }) },
];
