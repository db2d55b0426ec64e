// Turns clicks, strokes and drags on the stage into actions.

const GRAB_REACH = 7;
const LEAST_STROKE_POINTS = 4;

class Editor {
  /** How much of a contour a drag moves, as a multiple of the usual. */
  brush = 1;

  constructor(session) {
    this.session = session;
    this.viewer = session.viewer;
    this.stage = session.viewer.stage;
    this.stage.onPress = (event) => this.press(event);
    this.stage.onClick = (point) => this.click(point);
    this.stage.onPlace = () => this.redraw();
    this.stage.svg.addEventListener("pointermove", (event) => event.buttons || this.hover(this.stage.pointAt(event)));
  }

  /** Shows the tools that fit the scan on screen. */
  offer(screen) {
    this.tools = TOOLS.filter((tool) => tool.for.includes(screen?.modality));
    this.buttons = this.tools.map((tool) =>
      element("button", { onclick: () => this.take(tool) }, tool.label, tool.key && element("kbd", {}, tool.key.toUpperCase())),
    );
    byId("tools").replaceChildren(...this.buttons);
    this.hold(null);
  }

  isUsable(tool) {
    const { screen, finding } = this.session;
    return tool.always || (tool.needsFinding ? Boolean(finding) : screen.is_measured || screen.modality === "angio" || Boolean(screen.review));
  }

  hold(tool) {
    Object.assign(this, { tool, input: [] });
    this.viewer.root.classList.toggle("picking", Boolean(tool?.clicks || tool?.stroke));
    hint(tool?.range ? `${tool.label}: from frame ${this.viewer.frame}. Go to the last frame and press ${tool.key.toUpperCase()} again` : tool?.hint);
    this.redraw();
  }

  take(tool) {
    if (!this.isUsable(tool) || this.session.isBusy) return;
    this.viewer.play(false);
    if (tool === this.tool) return tool.range ? this.finish([...this.input, this.viewer.wanted].sort((a, b) => a - b)) : this.hold(null);
    this.viewer.window(false);
    this.viewer.outlines(true);
    this.hold(tool);
    if (tool.range) this.input = [this.viewer.wanted];
    else if (!tool.hint) this.finish([]);
  }

  async finish(input) {
    const { tool, session } = this;
    this.hold(null);
    // A key can outrun the frame that it was meant for.
    if (!input.length) await this.viewer.loading;
    const frame = this.viewer.frame;
    const action = await tool.make(input, session);
    if (action) session.act({ frame, ...action });
  }

  click(point) {
    if (this.tool?.clicks) {
      this.input.push(point);
      return this.input.length === this.tool.clicks ? this.finish(this.input) : this.redraw();
    }
    const stop = this.viewer.stopNear(point);
    if (stop?.gap < HOVER_REACH * this.stage.px) this.session.pick(stop);
  }

  press(event) {
    if (this.session.isBusy || this.tool?.clicks) return false;
    const start = this.stage.pointAt(event);
    const points = [start];
    const grip = this.tool?.stroke ? { shape: (point) => (points.push(point), points) } : this.gripAt(start);
    if (!grip) return false;
    this.viewer.play(false);
    const frame = this.viewer.frame;
    const draft = this.stage.handles.appendChild(svgElement("path", { class: "draft" }));
    let shape = null;
    const move = (now) => {
      if (!shape && Math.hypot(now.clientX - event.clientX, now.clientY - event.clientY) < 2) return;
      draft.setAttribute("d", svgPath((shape = grip.shape(this.stage.pointAt(now)))));
    };
    follow(event, move, () => {
      if (!shape) this.click(start);
      else if (grip.action) this.session.act({ frame, ...grip.action(shape) });
      else if (shape.length >= LEAST_STROKE_POINTS) this.finish(shape);
      else this.redraw();
    });
    return true;
  }

  hover(point) {
    this.viewer.root.classList.toggle("on-edge", !this.tool && Boolean(this.gripAt(point)));
  }

  /** Returns how the contour at a point, if any, follows a drag, and the action that its new shape makes. */
  gripAt(point) {
    if (!this.viewer.showsOutlines) return null;
    const isNear = (other) => distanceBetween(other, point) < Math.max(GRAB_REACH * this.stage.px, 1);
    return this.session.section ? this.outlineGrip(point, isNear) : this.edgeGrip(point, isNear);
  }

  edgeGrip(point, isNear) {
    const { curve } = this.viewer.stopNear(point) ?? {};
    if (!curve) return null;
    const index = nearestIndex(curve.data.x, (_, k) => Math.min(...curve.across(k).map((edge) => distanceBetween(edge, point))));
    if (!curve.across(index).some(isNear)) return null;
    const side = sideNear(curve, index, point);
    const spans = curve.data.x.map((_, k) => distanceBetween(...curve.across(k))).sort((a, b) => a - b);
    const step = distanceBetween(curve.middle(0), curve.middle(1)) || 1;
    const reach = Math.max(2, Math.round((this.brush * spans[spans.length >> 1]) / step));
    return {
      shape: (to) => draggedEdge(curve, index, side, to, reach),
      action: (edge_px) => ({ kind: "MoveContour", position_px: curve.middle(index), side, edge_px }),
    };
  }

  outlineGrip(point, isNear) {
    const grips = ["lumen", "fibrous_cap"].flatMap((target) =>
      (this.session.section.outlines_px[target] ?? []).map(closedEvenly).map((outline, part) => {
        const index = nearestIndex(outline, (each) => distanceBetween(each, point));
        return { target, part, outline, index };
      }),
    );
    const grip = grips[nearestIndex(grips, ({ outline, index }) => distanceBetween(outline[index], point))];
    if (!grip || !isNear(grip.outline[grip.index])) return null;
    const { target, part, outline, index } = grip;
    return {
      shape: (to) => draggedOutline(outline, index, to, Math.min(16 * this.brush, OUTLINE_POINTS / 2)),
      action: (outline_px) => ({ kind: "DrawOutline", target, part: target === "lumen" ? null : part, outline_px }),
    };
  }

  resize(factor) {
    this.brush = Math.min(Math.max(this.brush * factor, 0.25), 4);
    toast(`a drag moves ${Math.round(100 * this.brush)} % of the usual stretch`);
  }

  redraw() {
    const { finding, screen } = this.session;
    this.stage.handles.replaceChildren();
    this.tools?.forEach((tool, k) => Object.assign(this.buttons[k], { ariaPressed: tool === this.tool, disabled: !screen || !this.isUsable(tool) }));
    for (const point of this.tool?.clicks ? this.input : []) {
      this.stage.handles.append(svgElement("path", { class: "pick", d: `M${point}h0.01` }));
    }
    const curve = finding?.extent && this.viewer.curves.find((each) => !each.isByFrame && each.data.vessel === finding.vessel);
    // At first sight the picture is left clear of handles.
    if (curve && finding.frame === this.viewer.frame && (this.session.hasPicked || this.stage.zoom > 1)) {
      drawHandles(this.stage, curve, finding, (correction) => this.session.act({ frame: finding.frame, ...correction }));
    }
  }
}
