// Starts the viewer of a report on the frames that the page holds.
{
  const root = document.querySelector(".viewer");
  const { scene, layers, start } = JSON.parse(document.getElementById("scene").textContent);
  layers[start].markup = root.querySelector(".layer").outerHTML;
  const viewer = new Viewer(root);
  viewer.open(scene, (frame) => layers[frame], start);
  root.addEventListener("keydown", (event) => viewer.key(event));
  addEventListener("beforeprint", () => {
    viewer.display(start, layers[start]);
    viewer.outlines(true);
    viewer.reset();
  });
}
