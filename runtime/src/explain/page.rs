//! The report as one page. Its scripts draw everything from the model, and only ever put the user's text in text nodes.

use jzon::JsonValue;

const SCRIPTS: [&str; 7] = [
    include_str!("page/dagre/dagre.min.js.LEGAL.txt"),
    include_str!("page/dagre/dagre.min.js"),
    include_str!("page/elements.js"),
    include_str!("page/graph.js"),
    include_str!("page/plots.js"),
    include_str!("page/tabs.js"),
    include_str!("page/main.js"),
];

pub fn page(model: &JsonValue) -> String {
    // `<` occurs only within strings, where this escape means the same, and without it nothing can end the element.
    let data = model.dump().replace('<', "\\u003c");
    let scripts = String::from_iter(SCRIPTS.map(|script| format!("<script>\n{script}\n</script>\n")));
    format!(
        "{}<style>\n{}</style>\n<script type=\"application/json\" id=\"model\">{data}</script>\n{scripts}",
        include_str!("page/page.html"),
        include_str!("page/page.css"),
    )
}
