// The shapes that a drag draws. They go to the server as points; it does all the measuring.

const LEAST_WIDTH_PX = 0.2;
const OUTLINE_POINTS = 120;

/** Falls smoothly from 1 at 0 to 0 at 1. */
const fading = (share) => (1 + Math.cos(Math.PI * Math.min(share, 1))) / 2;

function sideNear(curve, index, point) {
  const [left, right] = curve.across(index);
  return distanceBetween(left, point) <= distanceBetween(right, point) ? "left" : "right";
}

/** The line across a vessel at one of its points, from the edge that stays towards the one that moves. */
function crossing(curve, index, side) {
  const [moving, staying] = side === "left" ? curve.across(index) : curve.across(index).reverse();
  const span = distanceBetween(moving, staying);
  const [before, after] = [Math.max(index - 2, 0), Math.min(index + 2, curve.data.x.length - 1)].map((k) => curve.middle(k));
  const sign = (side === "left" ? 1 : -1) / (distanceBetween(before, after) || 1);
  const unit = span > 0.05 ? [0, 1].map((k) => (moving[k] - staying[k]) / span) : [sign * (after[1] - before[1]), sign * (before[0] - after[0])];
  return {
    span,
    spanTo: (point) => Math.max((point[0] - staying[0]) * unit[0] + (point[1] - staying[1]) * unit[1], LEAST_WIDTH_PX),
    pointAt: (wanted) => [staying[0] + wanted * unit[0], staying[1] + wanted * unit[1]],
  };
}

/**
 * Returns an edge that passes through the pointer and joins the old one on either side.
 * A lumen that is being widened is blended further, so that no narrower spot is left next to the drag.
 */
function draggedEdge(curve, index, side, point, reach) {
  const wanted = crossing(curve, index, side).spanTo(point);
  const join = (direction) => {
    let at = index;
    const isWithin = (limit) => Math.abs(at - index) < limit && curve.data.x[at + direction] !== undefined;
    while (isWithin(reach) || (isWithin(3 * reach) && crossing(curve, at, side).span < wanted)) at += direction;
    return at;
  };
  const [first, last] = [join(-1), join(1)];
  return Array.from({ length: last - first + 1 }, (_, step) => {
    const [at, end] = [first + step, first + step < index ? first : last];
    const weight = fading(Math.abs(at - index) / (Math.abs(end - index) || 1));
    return crossing(curve, at, side).pointAt(weight * wanted + (1 - weight) * crossing(curve, end, side).span);
  });
}

/** Returns the edge that a stroke traces along a vessel, with a point across from each of the vessel's own. */
function tracedEdge(curve, stroke) {
  const owner = (point) => nearestIndex(curve.data.x, (_, k) => distanceBetween(curve.middle(k), point));
  const [first, last] = [owner(stroke[0]), owner(stroke.at(-1))].sort((a, b) => a - b);
  const lefts = stroke.filter((point) => sideNear(curve, owner(point), point) === "left").length;
  const side = 2 * lefts >= stroke.length ? "left" : "right";
  const points = evenlySpaced(stroke, 4 * (last - first + 1));
  const edge = Array.from({ length: last - first + 1 }, (_, step) => {
    const line = crossing(curve, first + step, side);
    const miss = (point) => distanceBetween(line.pointAt(line.spanTo(point)), point) + 0.05 * line.spanTo(point);
    return line.pointAt(line.spanTo(points[nearestIndex(points, miss)]));
  });
  return { side, edge_px: edge, position_px: curve.middle(Math.round((first + last) / 2)) };
}

function evenlySpaced(points, count) {
  const along = [0];
  points.slice(1).forEach((point, k) => along.push(along[k] + distanceBetween(point, points[k])));
  let k = 0;
  return Array.from({ length: count }, (_, step) => {
    const wanted = (along.at(-1) * step) / count;
    while (along[k + 1] < wanted) k += 1;
    const share = (wanted - along[k]) / (along[k + 1] - along[k] || 1);
    return [0, 1].map((axis) => points[k][axis] + share * (points[k + 1][axis] - points[k][axis]));
  });
}

const closedEvenly = (outline) => evenlySpaced([...outline, outline[0]], OUTLINE_POINTS);

/** Returns a closed outline whose point `index` follows the pointer, and its neighbours less and less. */
function draggedOutline(outline, index, point, reach) {
  return outline.map((old, k) => {
    const apart = Math.min(Math.abs(k - index), outline.length - Math.abs(k - index));
    return old.map((value, axis) => value + fading(apart / reach) * (point[axis] - outline[index][axis]));
  });
}
