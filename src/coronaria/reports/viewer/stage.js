// The picture: zoom, pan, window and level. Points are in the picture's own pixels.

const SVG = "http://www.w3.org/2000/svg";
const MOST_ZOOM = 40;
const CLICK_SLACK = 4;

function svgElement(name, attributes = {}) {
  const element = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function svgPath(points) {
  return points.length ? `M${points.join(" ")}` : "";
}

/** Follows a pressed pointer until it is released. */
function follow(event, onMove, onEnd = () => {}) {
  const watch = new AbortController();
  const end = (last) => {
    watch.abort();
    onEnd(last);
  };
  addEventListener("pointermove", onMove, watch);
  addEventListener("pointerup", end, watch);
  addEventListener("pointercancel", () => watch.abort(), watch);
  event.preventDefault();
}

class Stage {
  /** Returns true to take a press of the main button for itself. */
  onPress = () => false;
  onClick = () => {};
  onHover = () => {};
  onScroll = () => {};
  onPlace = () => {};
  windowing = false;

  constructor(svg) {
    this.svg = svg;
    this.world = svg.querySelector(".world");
    this.cursor = svgElement("path", { class: "cursor" });
    this.handles = svgElement("g", { class: "handles" });
    this.world.append(this.cursor, this.handles);
    this.addWindowFilter();
    this.box = [0, 0, 1, 1];
    this.aspect = 1;
    this.reset();
    new ResizeObserver(() => this.place()).observe(svg);
    svg.addEventListener("pointerdown", (event) => this.press(event));
    svg.addEventListener("pointermove", (event) => event.buttons || this.onHover(this.pointAt(event)));
    svg.addEventListener("contextmenu", (event) => event.preventDefault());
    svg.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  addWindowFilter() {
    const filter = svgElement("filter", { id: "window", "color-interpolation-filters": "sRGB" });
    const transfer = filter.appendChild(svgElement("feComponentTransfer"));
    this.channels = [..."RGB"].map((c) => transfer.appendChild(svgElement(`feFunc${c}`, { type: "linear" })));
    this.svg.prepend(filter);
  }

  /** Shows a frame's SVG group. The view stays as it is while the frames keep their size. */
  show(markup, box, aspect) {
    this.world.querySelector(".layer")?.remove();
    this.world.insertAdjacentHTML("afterbegin", markup);
    this.world.setAttribute("transform", `scale(1 ${aspect})`);
    const isNewSize = String([box, aspect]) !== String([this.box, this.aspect]);
    Object.assign(this, { box, aspect });
    if (isNewSize) this.fit();
    this.applyWindow();
  }

  reset() {
    Object.assign(this, { level: 0.5, width: 1 });
    this.applyWindow();
    this.fit();
  }

  fit() {
    const [left, top, width, height] = this.box;
    this.lookAt([left + width / 2 - 0.5, top + height / 2 - 0.5], 1);
  }

  lookAt(centre, zoom) {
    Object.assign(this, { centre, zoom: Math.min(Math.max(zoom, 1), MOST_ZOOM) });
    this.place();
  }

  zoomBy(factor, about = this.centre) {
    const zoom = Math.min(this.zoom * factor, MOST_ZOOM);
    if (zoom <= 1) return this.fit();
    this.lookAt(this.centre.map((value, k) => about[k] + ((value - about[k]) * this.zoom) / zoom), zoom);
  }

  place() {
    const [width, height] = [this.box[2] / this.zoom, (this.box[3] * this.aspect) / this.zoom];
    const corner = [this.centre[0] - width / 2, this.centre[1] * this.aspect - height / 2];
    this.svg.setAttribute("viewBox", [...corner, width, height].join(" "));
    /** The picture's pixels in one pixel of the screen. */
    this.px = Math.max(width / (this.svg.clientWidth || 1), height / (this.svg.clientHeight || 1));
    this.svg.style.setProperty("--px", this.px);
    this.onPlace();
  }

  applyWindow() {
    for (const channel of this.channels) {
      channel.setAttribute("slope", 1 / this.width);
      channel.setAttribute("intercept", 0.5 - this.level / this.width);
    }
    const isPlain = this.level === 0.5 && this.width === 1;
    this.world.querySelector("image")?.setAttribute("filter", isPlain ? "none" : "url(#window)");
  }

  pointAt(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.world.getScreenCTM().inverse());
    return [x, y];
  }

  press(event) {
    const setsWindow = event.button === 2 || (this.windowing && event.button === 0);
    if (!setsWindow && event.button === 0 && this.onPress(event)) return;
    const { centre, level, width } = this;
    let isClick = event.button === 0;
    const move = (now) => {
      const [dx, dy] = [now.clientX - event.clientX, now.clientY - event.clientY];
      isClick &&= Math.hypot(dx, dy) < CLICK_SLACK;
      if (isClick) return;
      if (!setsWindow) return this.lookAt([centre[0] - dx * this.px, centre[1] - (dy * this.px) / this.aspect], this.zoom);
      Object.assign(this, { level: level + dy / 500, width: width * Math.exp(dx / 200) });
      this.applyWindow();
    };
    follow(event, move, () => isClick && this.onClick(this.pointAt(event)));
  }

  /** A page scrolls past a viewer that the reader has not yet clicked. A pinch arrives as Ctrl and the wheel. */
  wheel(event) {
    if (!event.ctrlKey && !this.svg.closest(".viewer:focus-within, .app")) return;
    event.preventDefault();
    const amount = Math.max(-60, Math.min(60, event.deltaY || event.deltaX));
    if (event.shiftKey) this.onScroll(Math.sign(amount));
    else this.zoomBy(Math.exp(-amount / 200), this.pointAt(event));
  }
}
