"use strict";
// What is in view and what is chosen, and the source pane.

const model = JSON.parse(document.getElementById("model").textContent);
const [source, panel, programs, regions] = ["source", "panel", "program", "region"].map((id) => document.getElementById(id));

/** At most one of `line` and `node` is chosen. */
const view = { program: null, region: null, stage: "after", tab: "Graph", line: null, node: null };
const [graphs, lines] = [new Map(), new Map()];

function graphOf(region) {
  if (!graphs.has(region[view.stage])) graphs.set(region[view.stage], new Graph(region, view.stage));
  return graphs.get(region[view.stage]);
}

function chosenNodes() {
  if (view.node != null) return [view.node];
  return view.line && view.region ? graphOf(view.region).nodesAt(view.line) : [];
}

function highlighted(text) {
  const parts = text.split(/(\/\/.*|"(?:[^"\\]|\\.)*"|\b(?:fn|let|mut|for|in|if|else|match|while|loop|break|continue|return|as)\b)/);
  const kind = (part) => (part.startsWith("//") ? "comment" : part.startsWith('"') ? null : "keyword");
  return parts.map((part, number) => (number % 2 ? html("span", { class: kind(part) }, part) : part));
}

function showSource({ listings, verdicts }) {
  lines.clear();
  const row = (text, place) => {
    const indent = text.length - text.trimStart().length + 4;
    // A line that wraps goes on under its own start.
    const code = html("span", { class: "text", style: `padding-left: ${indent}ch; text-indent: -${indent}ch` }, highlighted(text));
    const attributes = { class: "line", "data-at": place, onclick: () => chooseLine(place) };
    lines.set(`${place}`, html("div", attributes, html("span", { class: "number" }, `${place[1]}`), code));
    return lines.get(`${place}`);
  };
  source.replaceChildren(...listings.map(({ name, file, first_line, text }, listing) => {
    const heading = html("h2", {}, name, html("span", { class: "note" }, listing ? `inlined from ${file}` : file));
    return html("div", {}, heading, text.split("\n").map((line, number) => row(line, [listing, first_line + number])));
  }));
  for (const { at, kind, text } of verdicts) {
    if (!lines.has(`${at}`)) source.children[at[0]].append(row("// a line of a macro's", at));
    lines.get(`${at}`).lastChild.append(html("span", { class: `verdict ${kind}` }, text));
  }
}

function markSource() {
  const graph = view.node != null && graphOf(view.region);
  const nodes = graph ? [view.node, ...graph.writers[view.node]].map((number) => graph.nodes[number]) : [];
  const places = graph ? nodes.flatMap((node) => node.lines ?? []) : [view.line].filter(Boolean);
  source.querySelectorAll(".chosen, .near").forEach((line) => line.classList.remove("chosen", "near"));
  places.forEach((place, number) => lines.get(`${place}`)?.classList.add(number ? "near" : "chosen"));
  lines.get(`${places[0]}`)?.scrollIntoView({ block: view.line ? "nearest" : "center" });
}

function chooseLine(line) {
  const hasLine = (region) => graphOf(region).nodesAt(line).length > 0;
  show({ line, node: null, region: [view.region, ...view.program.regions].find((region) => region && hasLine(region)) ?? view.region });
}

function chooseNode(node) {
  Object.assign(view, { node, line: null });
  markSource();
  graphOf(view.region).mark();
}

function show(changes) {
  const old = { ...view };
  const { program, region, tab } = Object.assign(view, changes);
  if (program !== old.program) {
    showSource(program);
    regions.replaceChildren(...program.regions.map(({ line }) => html("option", {}, `region at line ${line}`)));
    regions.hidden = program.regions.length < 2;
  }
  regions.selectedIndex = program.regions.indexOf(region);
  const totals = [counted(program.total.calls, "call"), `${figure(1e3 * program.total.seconds)} ms`];
  const steps = region ? [counted(region.steps.filter(Boolean).length, "kernel"), region.plan?.summary] : [];
  document.getElementById("summary").textContent = [...totals, ...steps].filter(Boolean).join(" · ");
  const tabs = ["Graph", ...Object.keys(SHEETS)].map((name) => button(name, () => show({ tab: name }), name === tab));
  document.getElementById("tabs").replaceChildren(...tabs);
  markSource();

  const isSame = ["program", "region", "stage", "tab"].every((key) => view[key] === old[key]);
  if (!region && tab !== "Profile") {
    panel.replaceChildren(html("div", { class: "sheet" }, note("All of this program runs as written.")));
  } else if (tab === "Graph") {
    const graph = graphOf(region);
    if (!isSame) graph.show(panel);
    chosenNodes().slice(0, 1).forEach((node) => graph.reveal(node));
    graph.mark();
  } else if (!isSame || tab === "Rust" || tab === "CUDA") {
    panel.replaceChildren(html("div", { class: "sheet" }, SHEETS[tab](region)));
    panel.querySelector("details[open]")?.scrollIntoView({ block: "nearest" });
  }
}

function showProgram(program) {
  show({ program, region: program.regions[0], line: null, node: null });
}

fill(programs, { onchange: () => showProgram(model.programs[programs.selectedIndex]) }, model.programs.map(({ name }) => html("option", {}, name)));
fill(regions, { onchange: () => show({ region: view.program.regions[regions.selectedIndex], line: null, node: null }) }, []);
if (model.programs.length) showProgram(model.programs[0]);
else panel.append(html("div", { class: "sheet" }, note("No program with loops over arrays was called.")));
