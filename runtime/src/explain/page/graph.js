"use strict";
// The dataflow graph. An inlined call is one box until it is opened, and dagre lays out whatever is in sight.

/** Calls start out open as long as that leaves no more boxes than this. */
const MOST_BOXES = 45;
const LEAST_LEGIBLE_ZOOM = 0.75;
const CHARACTER = 7.3;

const isArray = (node) => node.kind === "array" || node.kind === "temporary";
const shortened = (text, most = 30) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

class Graph {
  constructor(region, stage) {
    Object.assign(this, { region, stage, ...region[stage], open: new Set(), zoom: null, query: "", visited: -1 });
    // For each node the calls around it, the outermost first. A temporary is within those that hold all its uses.
    const path = (call) => (call == null ? [] : [...path(region.calls[call].parent), call]);
    this.paths = this.nodes.map((node) => (node.kind === "temporary" ? null : path(node.call)));
    this.writers = this.nodes.map(() => []);
    for (const [from, to] of this.edges) {
      const [array, step] = isArray(this.nodes[from]) ? [from, to] : [to, from];
      this.paths[array] = (this.paths[array] ?? this.paths[step]).filter((call) => this.paths[step].includes(call));
      if (array === to) this.writers[array].push(step);
    }
    for (const depth of [0, 1, 2, 3]) {
      const before = new Set(this.open);
      this.paths.forEach((calls) => depth < calls.length && this.open.add(calls[depth]));
      if (new Set(this.nodes.map((_, number) => this.boxOf(number))).size > MOST_BOXES) this.open = before;
    }
  }

  /** The name of the box that shows a node: its own, or that of a closed call. */
  boxOf(number) {
    const closed = this.paths[number].find((call) => !this.open.has(call));
    return closed == null ? `n${number}` : `c${closed}`;
  }

  /** The nodes that come from a line, or from a call on it. */
  nodesAt(place) {
    const isOwn = (node, number) =>
      node.lines?.some((line) => isAt(line, place)) || this.paths[number].some((call) => isAt(this.region.calls[call].at, place));
    return this.nodes.flatMap((node, number) => (!isArray(node) && isOwn(node, number) ? [number] : []));
  }

  labels(name, members) {
    const node = this.nodes[members[0]];
    if (name.startsWith("c")) {
      const call = this.region.calls[name.slice(1)];
      const steps = members.filter((number) => !isArray(this.nodes[number])).length;
      return ["call", `▸ ${shortened(call.name)}`, `${placeName(call.at)} · ${counted(steps, "step")}`];
    }
    if (isArray(node)) return [node.kind, shortened(node.name)];
    if (node.kind === "swap") return ["step", `swap ${shortened(node.name)}`];
    const pieces = node.steps.length > 1 ? ` · ${node.steps.length} pieces` : "";
    const title = `${node.repeats ? "↻ " : ""}${shortened(node.name)} ${node.kind === "map" ? "=" : "= reduce"} …`;
    return ["step", title, placeName(node.lines[0]) + pieces];
  }

  layOut() {
    const layout = new dagre.graphlib.Graph({ compound: true });
    layout.setGraph({ nodesep: 14, edgesep: 8, ranksep: 26, marginx: 16, marginy: 20 });
    this.members = new Map();
    this.nodes.forEach((_, number) => {
      const name = this.boxOf(number);
      if (!this.members.has(name)) this.members.set(name, []);
      this.members.get(name).push(number);
    });
    for (const [name, members] of this.members) {
      const [kind, ...labels] = this.labels(name, members);
      const width = 18 + Math.max(labels[0].length * CHARACTER, (labels[1]?.length ?? 0) * CHARACTER * 0.92);
      layout.setNode(name, { kind, labels, width, height: labels.length > 1 ? 40 : 22 });
      const calls = this.paths[members[0]];
      const frames = name.startsWith("c") ? calls.slice(0, calls.indexOf(Number(name.slice(1)))) : calls;
      frames.reduceRight((inner, call) => {
        layout.setNode(`f${call}`, { call });
        layout.setParent(inner, `f${call}`);
        return `f${call}`;
      }, name);
    }
    for (const [from, to] of this.edges.map((ends) => ends.map((end) => this.boxOf(end)))) {
      if (from !== to) layout.setEdge(from, to, {});
    }
    dagre.layout(layout);
    return layout;
  }

  draw() {
    const layout = this.layOut();
    const corner = ({ x, y, width, height }) => ({ transform: `translate(${x - width / 2},${y - height / 2})` });
    const frame = (box) => svg("g", { class: "frame", ...corner(box) },
      svg("rect", { width: box.width, height: box.height, rx: 8 }),
      svg("text", { x: 7, y: 14, onclick: () => this.toggle(box.call) }, `▾ ${this.region.calls[box.call].name}`));
    const shape = (name, box) => svg("g", { class: `node ${box.kind}`, ...corner(box), onclick: () => this.click(name) },
      svg("rect", { width: box.width, height: box.height, rx: box.labels.length > 1 ? 4 : 11 }),
      box.labels.map((label, row) => svg("text", { x: 9, y: box.labels.length > 1 ? 16 + 16 * row : 15 }, label)));
    const curve = ([first, ...rest]) => {
      const bends = rest.slice(0, -1).map((point, number) => {
        const [next, share] = [rest[number + 1], number + 2 === rest.length ? 1 : 0.5];
        return `Q${point.x},${point.y} ${point.x + share * (next.x - point.x)},${point.y + share * (next.y - point.y)}`;
      });
      return `M${first.x},${first.y} ${bends.join(" ") || `L${rest[0].x},${rest[0].y}`}`;
    };
    this.boxes = new Map([...this.members.keys()].map((name) => [name, shape(name, layout.node(name))]));
    this.arrows = layout.edges().map((edge) =>
      [edge, svg("path", { class: "edge", d: curve(layout.edge(edge).points), "marker-end": "url(#arrow)" })]);
    this.size = { width: 0, height: 0, ...(this.nodes.length ? layout.graph() : {}) };
    const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse", orient: "auto" };
    this.picture = svg("svg", { viewBox: `0 0 ${this.size.width} ${this.size.height}` },
      svg("marker", arrow, svg("path", { d: "M0,0 8,4 0,8z", fill: "#7c8798" })),
      layout.nodes().filter((name) => name.startsWith("f")).map((name) => frame(layout.node(name))),
      this.arrows.map(([, path]) => path), [...this.boxes.values()]);
    this.canvas.replaceChildren(this.picture);
    this.scale(this.zoom ?? Math.max(LEAST_LEGIBLE_ZOOM, Math.min(1, this.fitting(true))));
    this.mark();
  }

  fitting(widthOnly) {
    const { clientWidth, clientHeight } = this.canvas;
    return Math.min((clientWidth - 20) / this.size.width, widthOnly ? Infinity : (clientHeight - 4) / this.size.height);
  }

  /** Keeps what is in the middle of the canvas there. */
  scale(zoom) {
    const { canvas } = this;
    const [x, y] = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2];
    const [old, isFirst] = [this.zoom, this.zoom == null];
    this.zoom = Math.min(3, Math.max(0.01, zoom));
    fill(this.picture, { width: this.size.width * this.zoom, height: this.size.height * this.zoom }, []);
    if (isFirst) canvas.scrollTo((canvas.scrollWidth - canvas.clientWidth) / 2, 0);
    else canvas.scrollTo((x * this.zoom) / old - canvas.clientWidth / 2, (y * this.zoom) / old - canvas.clientHeight / 2);
  }

  /** Opens the calls around a node, and scrolls to it. */
  reveal(number) {
    const closed = this.paths[number].filter((call) => !this.open.has(call));
    closed.forEach((call) => this.open.add(call));
    if (closed.length) this.draw();
    this.boxes.get(`n${number}`).scrollIntoView({ block: "center", inline: "center" });
  }

  toggle(call) {
    if (!this.open.delete(call)) this.open.add(call);
    this.draw();
    const inside = this.paths.findIndex((calls) => calls.includes(call));
    this.boxes.get(this.boxOf(inside)).scrollIntoView({ block: "center", inline: "center" });
  }

  click(name) {
    if (name.startsWith("c")) this.toggle(Number(name.slice(1)));
    else chooseNode(Number(name.slice(1)));
  }

  found() {
    const query = this.query.toLowerCase();
    const words = (node, number) => [node.name, node.lines ? node.lines.slice(0, 1).map(placeName) : [], this.paths[number].map((call) => this.region.calls[call].name)];
    const matches = (node, number) => query && words(node, number).flat().some((word) => word.toLowerCase().includes(query));
    return this.nodes.flatMap((node, number) => (matches(node, number) ? [number] : []));
  }

  mark() {
    const [chosen, found] = [chosenNodes(), this.found()];
    for (const [name, numbers] of Object.entries({ chosen, found })) {
      const boxes = new Set(numbers.map((number) => this.boxOf(number)));
      this.boxes.forEach((box, own) => box.classList.toggle(name, boxes.has(own)));
    }
    const isChosen = (name) => this.boxes.get(name).classList.contains("chosen");
    this.arrows.forEach(([{ v, w }, path]) => path.classList.toggle("chosen", isChosen(v) || isChosen(w)));
    this.count.textContent = this.query ? `${found.length} found` : "";
    this.detail.replaceChildren(...(chosen.length ? this.describe(chosen[0]) : [note("Click a line or a box. A green box opens a call; drag to pan, and Ctrl-scroll to zoom.")]));
  }

  describe(number) {
    const node = this.nodes[number];
    if (isArray(node)) {
      const writes = this.writers[number].flatMap((writer) => this.nodes[writer].lines.slice(0, 1));
      const own = this.region.temporaries.find((own) => own.name === node.name && writes.some((place) => isAt(place, own.at)));
      const fate = own?.fate ?? (node.kind === "array" ? "an array of the caller's" : "a value that a loop carries");
      return [html("div", {}, html("b", {}, node.name), `: ${fate}`)];
    }
    const row = this.stage === "after" && view.program.profile.find((row) => row.node === number && view.program.regions[row.region] === this.region);
    const time = row ? `; ${figure(1e3 * row.seconds)} ms, or ${figure((100 * row.seconds) / view.program.total.seconds)}% of the program` : "";
    return [html("div", {}, html("b", {}, node.name), " from ", placeLinks(node.lines, 4), time), html("pre", {}, node.text)];
  }

  /** Fills the panel. */
  show(panel) {
    const search = html("input", { type: "search", placeholder: "Search", "aria-label": "Search", value: this.query,
      oninput: () => ((this.query = search.value), (this.visited = -1), this.visitNext()),
      onkeydown: (event) => event.key === "Enter" && this.visitNext() });
    const openAll = (calls) => () => ((this.open = new Set(calls)), (this.zoom = null), this.draw());
    const stage = (text, name) => button(text, () => show({ stage: name, node: null }), name === this.stage);
    [this.count, this.detail] = [html("span", { class: "note", id: "found" }), html("div", { id: "detail" })];
    this.canvas = html("div", { id: "canvas",
      onpointermove: (event) => event.buttons === 1 && this.canvas.scrollBy(-event.movementX, -event.movementY),
      onwheel: (event) => event.ctrlKey && (event.preventDefault(), this.scale(this.zoom * Math.exp(-event.deltaY / 500))) });
    const hasCalls = this.paths.some((calls) => calls.length);
    panel.replaceChildren(html("div", { class: "tools" },
      stage("As written", "before"), stage("Simplified", "after"),
      button("−", () => this.scale(this.zoom / 1.3)), button("+", () => this.scale(this.zoom * 1.3)),
      button("Fit", () => this.scale(Math.min(1, this.fitting(false)))),
      hasCalls && [button("Open calls", openAll(this.paths.flat())), button("Close calls", openAll([]))],
      search, this.count), this.canvas, this.detail);
    this.zoom = null;
    this.draw();
  }

  visitNext() {
    const found = this.found();
    if (found.length) this.reveal(found[++this.visited % found.length]);
    this.mark();
  }
}
