// The viewer: a stage, a scrubber and curves, kept in step.

const FRAME_INTERVAL_MS = 80;
const HOVER_REACH = 14;

class Viewer {
  /** Called with each frame that reaches the screen, and again when its outlines are turned on. */
  onFrame = () => {};
  curves = [];
  showsOutlines = true;

  constructor(root) {
    this.root = root;
    this.stage = new Stage(root.querySelector(".stage"));
    this.slider = root.querySelector("input");
    this.slider.addEventListener("input", () => this.goTo(this.scene.frames[this.slider.value]));
    this.stage.onHover = (point) => this.hover(point);
    this.stage.onScroll = (step) => this.step(step);
    this.stage.svg.addEventListener("pointerdown", () => root.focus({ preventScroll: true }));
    for (const button of root.querySelectorAll("[data-do]")) button.onclick = () => this[button.dataset.do]();
    root.querySelector(".controls").hidden = false;
  }

  /** `scene` has frames, count, noun, aspect and curves; `load(frame)` gives its markup and box. */
  open(scene, load, frame) {
    Object.assign(this, { scene, load });
    this.curves = scene.curves.map((data) => new Curve(data, (...stop) => this.visit(...stop)));
    this.root.querySelector(".curves").replaceChildren(...this.curves.map((curve) => curve.element));
    this.slider.max = scene.frames.length - 1;
    this.slider.hidden = this.button("play").hidden = scene.frames.length < 2;
    this.stage.cursor.setAttribute("d", "");
    return this.goTo(frame);
  }

  /** While one frame loads, only the latest wish for another is kept, so scrubbing never queues up. */
  async goTo(frame) {
    this.wanted = frame;
    this.slider.value = this.scene.frames.indexOf(frame);
    this.loading ??= this.catchUp().finally(() => (this.loading = null));
    return this.loading;
  }

  async catchUp() {
    for (let isLatest = false; !isLatest; ) {
      const { wanted, load } = this;
      const layer = await load(wanted);
      isLatest = wanted === this.wanted && load === this.load;
      if (layer && load === this.load) this.display(wanted, layer);
    }
  }

  /** Empties the stage, so that nothing of one scan can be taken for the next. */
  clear() {
    Object.assign(this, { frame: null, layer: null, load: null });
    this.stage.show("", this.stage.box, this.stage.aspect);
    this.outlines(true);
    this.reset();
  }

  display(frame, layer) {
    if (frame !== this.frame) this.stage.cursor.setAttribute("d", "");
    Object.assign(this, { frame, layer });
    this.stage.show(layer.markup, layer.box, this.scene.aspect);
    const { noun, count } = this.scene;
    this.root.querySelector(".counter").textContent = count > 1 ? `${noun} ${frame} of ${count}` : "";
    const byFrame = this.curves.filter((curve) => curve.isByFrame);
    for (const curve of byFrame) curve.mark(frame - 1);
    this.root.querySelector(".corner").textContent = byFrame[0]?.data.readouts[frame - 1] ?? "";
    this.onFrame(frame, layer);
  }

  step(by) {
    const { frames } = this.scene;
    const index = frames.indexOf(this.wanted) + by;
    return this.goTo(frames[this.isPlaying ? index % frames.length : Math.max(0, Math.min(index, frames.length - 1))]);
  }

  /** The pointer is on a curve. */
  visit(curve, index, isPressed) {
    const { frames } = this.scene;
    if (curve.isByFrame) {
      if (isPressed) this.goTo(frames[nearestIndex(frames, (frame) => Math.abs(frame - index - 1))]);
      return;
    }
    if (isPressed && this.wanted !== curve.data.frame && frames.includes(curve.data.frame)) this.goTo(curve.data.frame);
    if (isPressed && this.stage.zoom > 1) this.stage.lookAt(curve.middle(index), this.stage.zoom);
    this.link({ curve, index });
  }

  hover(point) {
    const stop = this.stopNear(point);
    this.link(stop?.gap < HOVER_REACH * this.stage.px ? stop : {});
  }

  /** Returns the nearest point of any vessel on this frame, with its gap to the lumen. */
  stopNear(point) {
    const stops = this.curves
      .filter((curve) => curve.data.frame === this.frame)
      .map((curve) => {
        const index = nearestIndex(curve.data.x, (_, k) => distanceBetween(curve.middle(k), point));
        const gap = distanceBetween(curve.middle(index), point) - distanceBetween(...curve.across(index)) / 2;
        return { curve, index, gap };
      });
    return stops[nearestIndex(stops, (stop) => stop.gap)];
  }

  link({ curve, index }) {
    for (const each of this.curves) if (!each.isByFrame) each.mark(each === curve ? index : null);
    const isOnScreen = curve && curve.data.frame === this.frame;
    this.stage.cursor.setAttribute("d", isOnScreen ? svgPath(curve.across(index)) : "");
  }

  button(name) {
    return this.root.querySelector(`[data-do=${name}]`);
  }

  async play(isPlaying = !this.isPlaying) {
    this.isPlaying = isPlaying && this.scene.frames.length > 1;
    this.button("play").ariaPressed = this.isPlaying;
    const run = (this.run = {});
    while (this.isPlaying && run === this.run) {
      await Promise.all([this.step(1), new Promise((wake) => setTimeout(wake, FRAME_INTERVAL_MS))]);
    }
  }

  outlines(isOn = !this.showsOutlines) {
    this.button("outlines").ariaPressed = this.showsOutlines = isOn;
    this.root.classList.toggle("plain", !isOn);
    if (this.layer) this.onFrame(this.frame, this.layer);
  }

  window(isOn = !this.stage.windowing) {
    this.button("window").ariaPressed = this.stage.windowing = isOn;
    this.root.classList.toggle("windowing", isOn);
  }

  zoomIn = () => this.stage.zoomBy(1.5);
  zoomOut = () => this.stage.zoomBy(1 / 1.5);
  reset = () => this.stage.reset();

  /** Acts on the viewer's own keys, and says whether this was one. */
  key(event) {
    const stride = event.shiftKey ? 10 : 1;
    const act = {
      ArrowLeft: () => this.step(-stride),
      ArrowRight: () => this.step(stride),
      " ": () => this.play(),
      o: () => this.outlines(),
      w: () => this.window(),
      "+": this.zoomIn,
      "=": this.zoomIn,
      "-": this.zoomOut,
      0: this.reset,
    }[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return false;
    event.preventDefault();
    act();
    return true;
  }
}
