//! What needs no other language: the files, and the entry point as Rust sees it.

use std::ffi::{CStr, c_char, c_int};
use std::fs;
use std::io::ErrorKind;

use samples as _;

#[test]
fn each_language_gets_its_declarations() {
    let folder = tempfile::tempdir().unwrap();
    foehn::write_interfaces(folder.path().join("new")).unwrap();
    let expected = [
        ("samples.h", "// Sets each element from its indices.\nint samples_number(\n    const foehn_array *a,"),
        ("samples_mod.f90", "logical(c_bool), intent(in), optional, target :: mask(:, :)"),
        ("samples.pyi", "def halved(a: _Array[_np.float64]) -> _Array[_np.float64]:"),
    ];
    for (name, part) in expected {
        let text = fs::read_to_string(folder.path().join("new").join(name)).unwrap();
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn only_outdated_files_of_foehns_own_are_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (header, module) = (folder.path().join("samples.h"), folder.path().join("samples_mod.f90"));
    foehn::write_interfaces(&folder).unwrap();
    let (text, written) = (fs::read_to_string(&header).unwrap(), module.metadata().unwrap().modified().unwrap());

    fs::write(&header, text.replace("number", "older")).unwrap();
    foehn::write_interfaces(&folder).unwrap();
    assert_eq!(fs::read_to_string(&header).unwrap(), text);
    assert_eq!(module.metadata().unwrap().modified().unwrap(), written);

    fs::write(&module, "module mine").unwrap();
    let error = foehn::write_interfaces(&folder).unwrap_err();
    assert!(error.kind() == ErrorKind::AlreadyExists && error.to_string().contains("samples_mod.f90"), "{error}");
    assert_eq!(fs::read_to_string(&module).unwrap(), "module mine");
    assert!(foehn::write_interfaces(&header).unwrap_err().to_string().contains("samples.h"));
}

#[test]
fn a_panic_becomes_a_code_and_a_message() {
    unsafe extern "C" {
        fn samples_fail(letters: usize, error: *mut [c_char; 512]) -> c_int;
    }
    let mut error = [1; 512];
    assert_eq!(unsafe { samples_fail(2, &mut error) }, 7);
    assert_eq!(unsafe { CStr::from_ptr(error.as_ptr()) }, c"fail: panicked: ää");
}
