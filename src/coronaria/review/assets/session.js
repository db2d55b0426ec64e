// The scan on screen: opening it, acting on it, and knowing which of its frames the reader has seen.

const CLOSE_UP_ZOOM = 3;
const MOST_KEPT_FRAMES = 150;

class Session {
  screen = null;
  finding = null;
  /** Frames that were on screen with their outlines. Accepting confirms these and no others. */
  seen = new Set();
  isBusy = false;
  hasPicked = false;

  constructor({ items, segments }) {
    this.segments = segments;
    this.worklist = new Worklist(items, (id) => this.open(id));
    this.viewer = new Viewer(document.querySelector(".viewer"));
    this.viewer.onFrame = (frame, layer) => this.sawFrame(frame, layer);
    this.editor = new Editor(this);
  }

  busy(isBusy) {
    this.isBusy = isBusy;
    document.querySelector(".app").classList.toggle("busy", isBusy);
  }

  /** `request` gives the case. Of two that overlap, the later one wins. */
  async open(id, request = () => api(`cases/${id}`)) {
    const turn = (this.turn = {});
    this.worklist.select((this.id = id));
    history.replaceState(null, "", `#${id}`);
    this.viewer.play(false);
    this.editor.hold(null);
    this.busy(true);
    const answer = await request().catch((error) => ({ error }));
    if (turn !== this.turn) return;
    Object.assign(this, { seen: new Set(), finding: null, screen: null, section: null, curve: null, hasPicked: false });
    this.showTrouble(answer.error);
    if (answer.screen) {
      this.viewer.clear();
      await this.show(answer, answer.screen.start);
    }
    if (turn !== this.turn) return;
    this.busy(false);
    this.lookAhead(turn).catch(() => {});
  }

  /** Has the server get ready while the reader looks. What is shown is always asked for afresh. */
  async lookAhead(turn) {
    const next = this.worklist.nextUnread();
    if (next) await api(`cases/${next}`);
    if (turn === this.turn && this.screen) await api(`cases/${this.id}/warm`);
  }

  showTrouble(error) {
    const form = Object.assign(byId("trouble"), { hidden: !error });
    if (!error) return;
    form.querySelector("p").textContent = error.message;
    for (const part of form.querySelectorAll("label, button")) part.hidden = error.status !== MOVED && form.dataset.moved !== this.id;
    if (error.status === MOVED) form.dataset.moved = this.id;
    drawScreen(null);
    this.editor.offer(null);
    for (const id of ["findings", "tabs"]) byId(id).replaceChildren();
  }

  async show({ screen, item }, frame, near = null) {
    this.screen = screen;
    this.worklist.update(item);
    const gap = (each) => Math.abs(each.frame - frame) * 1e4 + (near && each.position_px ? distanceBetween(each.position_px, near) : 0);
    this.finding = screen.findings[nearestIndex(screen.findings, gap)] ?? null;
    drawScreen(screen);
    this.editor.offer(screen);
    const loaded = this.viewer.open(screen.scene, this.loader(this.id, screen.revision), frame);
    const vessel = (near && this.viewer.stopNear(near)?.curve.data.vessel) ?? this.finding?.vessel;
    this.showCurve(this.viewer.curves.find((curve) => curve.data.vessel === vessel) ?? this.viewer.curves[0]);
    this.drawFindings();
    await loaded;
  }

  loader(id, revision) {
    const kept = new Map();
    const fetchLayer = async (frame) => {
      const layer = await api(`cases/${id}/frames/${frame}`);
      if (layer.revision !== revision) throw Object.assign(new Error("this scan was changed elsewhere"), { status: STALE });
      await Object.assign(new Image(), { src: layer.markup.match(/href="([^"]+)"/)[1] }).decode();
      if (kept.size >= MOST_KEPT_FRAMES) kept.delete(kept.keys().next().value);
      kept.set(frame, layer);
      return layer;
    };
    return async (frame) => kept.get(frame) ?? fetchLayer(frame).catch((error) => this.frameFailed(error));
  }

  frameFailed(error) {
    if (error.status !== STALE) toast(error.message, true);
    else if (!this.isBusy) this.reopen(error);
  }

  reopen(error) {
    toast(`${error.message}. The latest state is shown.`, true);
    return this.open(this.id);
  }

  sawFrame(frame, layer) {
    this.section = layer.section;
    if (this.viewer.showsOutlines && !this.seen.has(frame)) {
      this.seen.add(frame);
      this.drawFindings();
    }
    const measured = this.screen?.measured_frame;
    if (measured && frame !== measured) document.querySelector(".corner").textContent = `Frame ${measured} is the one measured. F measures this one.`;
    this.editor.redraw();
  }

  /** Saves an action and shows what follows from it. Resolves to whether it was saved. */
  async act(action) {
    if (this.isBusy || !this.screen) return false;
    const { id, turn } = this;
    this.busy(true);
    byId("toast").hidden = true;
    saying("Saving");
    const answer = await api(`cases/${id}/actions`, { revision: this.screen.revision, action }).catch((error) => ({ error }));
    if (answer.error) saying("Not saved", true);
    else saySaved();
    if (turn !== this.turn) return (answer.item && this.worklist.update(answer.item), false);
    if (answer.error?.status === STALE) return (await this.reopen(answer.error), false);
    if (answer.error) toast(answer.error.message, true);
    else await this.follow(action, answer);
    this.editor.redraw();
    this.busy(false);
    return !answer.error;
  }

  async follow(action, answer) {
    const { screen } = answer;
    const isAfresh = action.kind === "StartAgain" || ["measured_frame", "is_measured"].some((key) => screen[key] !== this.screen[key]);
    if (isAfresh) {
      this.seen = new Set();
      this.viewer.stage.fit();
    }
    this.hasPicked ||= action.kind === "AddLesion";
    const middle = action.start_px && action.start_px.map((value, axis) => (value + action.end_px[axis]) / 2);
    const near = isAfresh ? null : (action.position_px ?? middle ?? this.finding?.position_px);
    await this.show(answer, isAfresh ? screen.start : this.viewer.wanted, near);
    if (action.kind === "ConfirmPlaque") toast(`plaque confirmed on ${this.share(screen.frames_to_see, screen.review.plaque_frames)}, those that you viewed`);
  }

  share(needed, done) {
    return `${needed.filter((frame) => done.includes(frame)).length} of ${needed.length} ${this.screen.scene.noun.toLowerCase()}s`;
  }

  async accept() {
    if (this.isBusy || !this.screen) return;
    if (!this.seen.size) return toast("no frame has been shown, so there is nothing to accept", true);
    const { review } = this.screen;
    const isNew = review?.state !== "accepted" || [...this.seen].some((frame) => !review.frames.includes(frame));
    if (isNew && !(await this.act({ kind: "Accept", frames: [...this.seen] }))) return;
    const open = this.screen.findings.filter((finding) => !finding.is_confirmed).length;
    const next = this.worklist.nextUnread();
    const isPartial = this.screen.frames_to_see.some((frame) => !this.screen.review.frames.includes(frame));
    const remarks = [
      // The next scan is on screen by the time that this is read.
      next && (isPartial || open) && "The previous scan:",
      isPartial && `Accepted on ${this.share(this.screen.frames_to_see, this.screen.review.frames)}, those that you viewed.`,
      open && `${open} of its findings ${open > 1 ? "stay" : "stays"} unconfirmed.`,
      !next && "No listed scan is left to read. Your figures go into cases.csv, lesions.csv and the reports.",
    ].filter(Boolean);
    if (remarks.length) toast(remarks.join(" "));
    if (next) await this.open(next);
  }

  /** The reader clicked on a vessel. */
  pick({ curve, index }) {
    const covers = ({ vessel, extent }) => vessel === curve.data.vessel && extent?.[0] <= index && index <= extent[1];
    this.finding = this.screen.findings.find(covers) ?? this.finding;
    this.hasPicked = Boolean(this.finding && covers(this.finding));
    this.showCurve(curve);
    this.drawFindings();
    this.editor.redraw();
  }

  /** Goes to a finding's frame and shows it close up. */
  async select(finding) {
    if (!finding) return;
    this.finding = finding;
    this.showCurve(this.viewer.curves.find((curve) => curve.data.vessel === finding.vessel) ?? this.curve);
    this.drawFindings();
    await this.viewer.goTo(finding.frame);
    if (finding.position_px) this.viewer.stage.lookAt(finding.position_px, Math.max(this.viewer.stage.zoom, CLOSE_UP_ZOOM));
  }

  selectNext() {
    const findings = this.screen?.findings ?? [];
    const isCloseUp = this.finding?.frame === this.viewer.frame && (this.viewer.stage.zoom > 1 || !this.finding.position_px);
    return this.select(findings[(findings.indexOf(this.finding) + isCloseUp) % findings.length]);
  }

  showCurve(shown) {
    this.curve = shown;
    for (const curve of this.viewer.curves) curve.element.hidden = curve !== shown;
    const tabs = this.viewer.curves.filter((curve) => curve.data.is_measured || curve === shown).map((curve) => {
      const onclick = () => (this.showCurve(curve), curve.isByFrame || this.viewer.goTo(curve.data.frame));
      return element("button", { ariaPressed: curve === shown, onclick }, curve.data.title);
    });
    byId("tabs").replaceChildren(...(tabs.length > 1 ? tabs : []));
  }

  drawFindings() {
    const cards = (this.screen?.findings ?? []).map((finding) =>
      findingCard(finding, {
        isSelected: finding === this.finding,
        isSeen: this.seen.has(finding.frame),
        onSelect: () => this.select(finding),
        onConfirm: () => this.act({ kind: "MarkPoint", what: "occlusion", frame: finding.frame, position_px: finding.position_px }),
      }),
    );
    byId("findings").replaceChildren(...cards);
  }
}
