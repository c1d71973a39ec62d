//! The whole report as JSON: the compiler's facts, with the sentences that need a run filled in.

use jzon::{JsonValue, object};

use super::Report;
use crate::link::Known;
use crate::plan::{Outline, Room, Tiling};
use crate::profile::{Account, Roofs, Row, Runs};

pub fn model(report: &Report, roofs: Option<Roofs>) -> JsonValue {
    let mut accounts = Vec::from_iter(&report.books.accounts);
    accounts.sort_by_key(|(_, account)| std::cmp::Reverse(account.time()));
    let programs = accounts.into_iter().filter_map(|(&id, account)| Some(program(Known::find(id)?, account)));
    let roofs = roofs.map(|Roofs { threads, bytes_per_second, operations_per_second }| {
        object! { threads: threads, bytes_per_second: bytes_per_second, operations_per_second: operations_per_second }
    });
    object! { seconds: report.wall.as_secs_f64(), machine: roofs, programs: Vec::from_iter(programs) }
}

fn program(known: &Known, account: &Account) -> JsonValue {
    let listings = (0..known.facts.listings.len()).map(|number| {
        let listing = known.listing(number);
        object! { name: listing.name, file: listing.file, first_line: listing.first_line, text: listing.text }
    });
    let mut verdicts = Verdicts::default();
    known.json()["verdicts"].members().for_each(|own| verdicts.add(known, own, 0));
    let (mut regions, never) = (Vec::new(), Runs::default());
    for (number, facts) in known.json()["regions"].members().enumerate() {
        let runs = account.regions.get(&number).unwrap_or(&never);
        let layout = runs.outline.as_ref().map_or(0, |outline| outline.layout);
        for (why, count) in &runs.declined {
            let text = format!("declined, and ran as written, in {count} of its calls: {}", why.explanation(facts));
            verdicts.add(known, &object! { at: [0, facts["line"].clone()], kind: "serial", texts: [text] }, 0);
        }
        facts["verdicts"].members().for_each(|own| verdicts.add(known, own, layout));
        regions.push(region(known, facts.clone(), runs));
    }
    let rows = Row::all(Some(known), account);
    object! {
        name: known.name(),
        listings: Vec::from_iter(listings),
        verdicts: verdicts.finish(),
        regions: regions,
        code: known.facts.kernels,
        total: row(&Row::of_program(Some(known), account, &rows)),
        profile: Vec::from_iter(rows.iter().map(row)),
    }
}

fn row(Row { name, node, calls, time, bytes, operations }: &Row) -> JsonValue {
    let (region, node) = node.unzip();
    let seconds = time.as_secs_f64();
    object! { name: &name[..], region: region, node: node, calls: *calls, seconds: seconds, bytes: *bytes, operations: *operations }
}

fn lines(known: &Known, lines: &JsonValue) -> String {
    Vec::from_iter(lines.members().map(|at| known.line(at).short())).join(", ")
}

/// One for each line and kind, though a callee's line may have been inlined several times.
#[derive(Default)]
struct Verdicts(Vec<(JsonValue, Vec<String>)>);

impl Verdicts {
    fn add(&mut self, known: &Known, facts: &JsonValue, layout: usize) {
        let text = facts["texts"][layout.min(facts["texts"].len() - 1)].to_string();
        let callee = facts["callee"].as_str().map(|name| format!("`{name}`"));
        let names = facts["into"].members().map(|at| known.line(at).short()).chain(callee);
        let kind = &facts["kind"];
        let is_same = |(own, _): &(JsonValue, _)| {
            own["at"] == facts["at"] && own["kind"] == *kind && (own["text"] == text[..] || kind == "parallel")
        };
        let position = self.0.iter().position(is_same).unwrap_or_else(|| {
            self.0.push((object! { at: facts["at"].clone(), kind: kind.clone(), text: &text[..] }, Vec::new()));
            self.0.len() - 1
        });
        let (verdict, known_names) = &mut self.0[position];
        if verdict["text"] != text[..] {
            verdict["text"] = "parallel, vector axis in some calls".into();
        }
        names.for_each(|name| known_names.extend((!known_names.contains(&name)).then_some(name)));
    }

    fn finish(self) -> Vec<JsonValue> {
        let with_names = |(mut verdict, names): (JsonValue, Vec<String>)| {
            verdict["text"] = format!("{} {}", verdict["text"], names.join(", ")).trim_end().into();
            verdict
        };
        self.0.into_iter().map(with_names).collect()
    }
}

fn region(known: &Known, mut region: JsonValue, runs: &Runs) -> JsonValue {
    let outline = runs.outline.as_deref();
    for temporary in region["temporaries"].members_mut() {
        let room = temporary["slot"].as_usize().map(|slot| outline?.rooms.get(slot).copied());
        let stored = match room {
            None if temporary["fused"].is_empty() => "removed, since nothing reads it".into(),
            None => format!("never stored: computed where it is read, at {}", lines(known, &temporary["fused"])),
            Some(None) => "stored".into(),
            Some(Some(Room::Unused)) => "not needed in this call".into(),
            Some(Some(Room::Rolling(planes))) => format!("in a rolling window of {}", counted(planes as f64, "plane")),
            Some(Some(Room::Tile)) => "in a window as large as a tile".into(),
            Some(Some(Room::Paged)) => "in pages that the mesh's elements take in turn".into(),
            Some(Some(Room::Shared)) => "stored whole, in memory that temporaries take in turn".into(),
            Some(Some(Room::Whole(bytes))) => format!("stored whole, in {}", size(bytes)),
        };
        temporary["fate"] = stored.into();
        if room.is_none() {
            temporary["kept"] = JsonValue::Null;
        }
    }
    region["compiled"] = runs.compiled.into();
    region["declined"] = runs.declined.values().sum::<usize>().into();
    region["plan"] = outline.map(|outline| plan(outline, &region["steps"])).into();
    ["verdicts", "requirements"].into_iter().for_each(|key| drop(region.remove(key)));
    region
}

fn plan(outline: &Outline, steps: &JsonValue) -> JsonValue {
    let summary = format!(
        "{} with {}, {} over the arrays{}, {} of scratch{}",
        counted(outline.threads as f64, "thread"),
        format!("{:?}", outline.isa).to_uppercase(),
        counted(outline.passes, "pass"),
        if outline.is_mesh { " in an order worked out from the mesh" } else { "" },
        size(outline.scratch_bytes),
        if outline.streams { ", arrays too large for the cache" } else { "" },
    );
    // Array notation has no variables to name the dimensions by.
    let named = steps
        .members()
        .map(|step| &step["loops"])
        .max_by_key(|own| own.members().filter(|name| name.is_string()).count());
    let tilings = outline.drawn.iter().map(|own| tiling(own, named.unwrap_or(&JsonValue::Null)));
    object! { summary: summary, threads: outline.threads, tilings: Vec::from_iter(tilings) }
}

/// `loops` are the names of the dimensions.
fn tiling(
    &Tiling { times, order, planes, time_steps, stages, ref tiles, .. }: &Tiling,
    loops: &JsonValue,
) -> JsonValue {
    let names = order.map(|dim| loops[dim].as_str().map_or_else(|| format!("axis {dim}"), str::to_string));
    let is_swept = tiles.iter().flat_map(|tile| &tile.parts).any(|part| part.extent(order[0]) > 1);
    let phases = tiles.iter().map(|tile| tile.phase + 1).max().unwrap_or(0);
    let summary = format!(
        "{}: {}{} in {} and {}{}",
        counted(times, "pass"),
        counted(stages as f64, "stage"),
        if time_steps > 1 { format!(" of {time_steps} time steps") } else { String::new() },
        counted(tiles.len() as f64, "tile"),
        counted(phases as f64, "phase"),
        if is_swept {
            format!(", each swept along {} by {}", names[0], counted(planes as f64, "plane"))
        } else {
            String::new()
        },
    );
    let tiles = tiles.iter().map(|tile| {
        let boxes = tile.parts.iter().map(|part| {
            let own = part.in_order(order);
            (!own.is_empty()).then(|| object! { lo: &own.lo[..], hi: &own.hi[..] })
        });
        object! { phase: tile.phase, lane: tile.lane, boxes: Vec::from_iter(boxes) }
    });
    object! { summary: summary, axes: &names[..], time_steps: time_steps, tiles: Vec::from_iter(tiles) }
}

fn counted(count: f64, noun: &str) -> String {
    let plural = if noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1.0 { "" } else { plural })
}

fn size(bytes: usize) -> String {
    match bytes {
        ..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
