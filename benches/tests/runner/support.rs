use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use ndarray::ArrayD;
use ndarray_npy::{NpzReader, NpzWriter, WriteNpyExt};
use tempfile::TempDir;

pub type Writer = NpzWriter<File>;

pub fn case_file(workload: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads").join(workload).join("case.npz")
}

/// Every case of a workload, which must have one at least.
pub fn case_files(workload: &str) -> Vec<PathBuf> {
    let files = case_file(workload).parent().unwrap().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases = Vec::from_iter(files.filter(|path| path.extension().is_some_and(|extension| extension == "npz")));
    assert!(!cases.is_empty(), "{workload} has no case");
    cases
}

/// The arrays whose names start with `prefix`, by the rest of their names.
pub fn arrays(path: &Path, prefix: &str) -> Vec<(String, ArrayD<f64>)> {
    let mut archive = NpzReader::new(File::open(path).unwrap()).unwrap();
    let mut names = archive.names().unwrap();
    names.sort();
    let entry = |name: &String| Some((name.strip_prefix(prefix)?.to_owned(), archive.by_name(name).unwrap()));
    names.iter().filter_map(entry).collect()
}

pub fn add(file: &mut Writer, name: &str, array: impl WriteNpyExt) {
    file.add_array(name, &array).unwrap();
}

/// Adds arrays of ones.
pub fn add_ones(file: &mut Writer, names: &[&str], shape: &[usize]) {
    for name in names {
        add(file, name, ArrayD::<f64>::ones(shape));
    }
}

/// A folder for the files of one test.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn output(&self) -> PathBuf {
        self.path().join("out.npz")
    }

    /// Writes a compressed input file.
    pub fn input(&self, fill: impl FnOnce(&mut Writer)) -> PathBuf {
        let path = self.path().join("in.npz");
        let mut file = NpzWriter::new_compressed(File::create(&path).unwrap());
        fill(&mut file);
        file.finish().unwrap();
        path
    }

    pub fn command(&self, workload: &str, input: &Path) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_workload"));
        command.current_dir(self.path()).arg(workload).arg(input).arg("out.npz");
        command
    }

    pub fn run(&self, workload: &str, input: &Path, options: &[&str]) -> Output {
        self.command(workload, input).args(options).output().unwrap()
    }

    /// The outputs of a run that must succeed.
    pub fn outputs(&self, workload: &str, input: &Path, options: &[&str]) -> Vec<(String, ArrayD<f64>)> {
        let run = self.run(workload, input, options);
        assert!(run.status.success(), "{workload} {options:?}: {}", String::from_utf8_lossy(&run.stderr));
        arrays(&self.output(), "")
    }
}
