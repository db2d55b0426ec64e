// A chart whose stops are the points of a vessel, or the frames of a run.

/** Returns the index at which `distance` is least. */
function nearestIndex(items, distance) {
  let [best, least] = [0, Infinity];
  items.forEach((item, index) => {
    const apart = distance(item, index);
    if (apart < least) [best, least] = [index, apart];
  });
  return best;
}

function distanceBetween(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

class Curve {
  /** `onStop(curve, index, isPressed)` is called as the pointer moves along the chart. */
  constructor(data, onStop) {
    this.data = data;
    this.isByFrame = data.vessel === null;
    this.element = document.createElement("div");
    this.element.className = "curve";
    this.element.innerHTML = `<h3><span></span><output></output></h3>${data.svg}`;
    this.element.querySelector("span").textContent = data.title;
    this.svg = this.element.querySelector("svg");
    this.cursor = this.svg.appendChild(svgElement("path", { class: "cursor" }));
    const visit = (event) => onStop(this, this.stopAt(event), event.buttons > 0);
    this.svg.addEventListener("pointermove", visit);
    this.svg.addEventListener("pointerdown", visit);
  }

  stopAt(event) {
    const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return nearestIndex(this.data.x, (stop) => Math.abs(stop - x));
  }

  across(index) {
    return [this.data.left_px[index], this.data.right_px[index]];
  }

  middle(index) {
    const [left, right] = this.across(index);
    return [(left[0] + right[0]) / 2, (left[1] + right[1]) / 2];
  }

  /** Puts the cursor on a stop, or takes it away when given null. */
  mark(index) {
    const floor = this.svg.viewBox.baseVal.height - 36;
    this.cursor.setAttribute("d", index === null ? "" : `M${this.data.x[index]} 16V${floor}`);
    this.element.querySelector("output").textContent = this.data.readouts[index] ?? "";
  }
}
