//! Headless Chromium, driven through the WebDriver protocol.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

/// The key under which the protocol names an element.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --window-size=1500,900";

pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    /// No host name resolves in it.
    pub fn open(page: &Path) -> Self {
        let mut driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();
        let mut browser = Self { driver, session: format!("http://127.0.0.1:{port}/session") };

        let mut flags = Vec::from_iter(FLAGS.split_whitespace().chain(["--host-resolver-rules=MAP * ~NOTFOUND"]));
        // Chromium does not start as root with its sandbox on.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|user| user.stdout == b"0\n");
        flags.extend(is_root.then_some("--no-sandbox"));
        let wanted = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": format!("file://{}", page.display()) }));
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let response = minreq::post(format!("{}{path}", self.session)).with_body(body.to_string()).send().unwrap();
        let mut answer: Value = serde_json::from_slice(response.as_bytes()).unwrap();
        assert_eq!(response.status_code, 200, "{body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    #[track_caller]
    fn act_on(&self, xpath: &str, action: &str, body: Value) {
        let element = self.post("/element", json!({ "using": "xpath", "value": xpath }));
        self.post(&format!("/element/{}/{action}", element[ELEMENT].as_str().unwrap()), body);
    }

    #[track_caller]
    pub fn click(&self, xpath: &str) {
        self.act_on(xpath, "click", json!({}));
    }

    pub fn type_into(&self, xpath: &str, text: &str) {
        self.act_on(xpath, "value", json!({ "text": text }));
    }

    pub fn run(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    /// Those of the elements that a CSS selector finds.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script =
            format!("return [...document.querySelectorAll({})].map((own) => own.textContent)", json!(selector));
        serde_json::from_value(self.run(&script)).unwrap()
    }

    pub fn errors(&self) -> Value {
        self.post("/se/log", json!({ "type": "browser" }))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = minreq::delete(&self.session).send();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
