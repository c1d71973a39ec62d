//! The module, in standard Fortran 2008. Each subroutine describes its arguments and calls the C entry point.

use std::collections::BTreeMap;

use super::super::Export;
use super::super::failure::{Code, MESSAGE_BYTES};
use super::super::kind::Kind;
use super::{NOTICE, Names, comments};

/// Fortran has no keywords, but a name hides these, which the module uses.
const RESERVED: &str = "c_bool c_char c_double c_float c_int c_int8_t c_int16_t c_int32_t c_int64_t c_intptr_t c_loc \
    c_null_char c_null_ptr c_ptr c_size_t error_unit iso_c_binding iso_fortran_env errmsg stat int merge present";
/// These are used only outside the programs' subroutines.
const INTRINSICS: &str = "any index size transfer";

pub fn module(library: &str, exports: &[&Export]) -> String {
    let mut names = Names::new(&format!("{RESERVED} {INTRINSICS}"), true);
    let module = names.take(&format!("{library}_mod"));
    let (mut public, mut procedures, mut describers) = (String::new(), String::new(), BTreeMap::new());
    for export in exports {
        let name = names.take(export.name);
        public += &format!("  public :: {name}\n");
        procedures += &subroutine(export, &name, &module);
        for (_, kind) in export.arguments().filter(|(_, kind)| kind.rank > 0) {
            describers.insert(describer_name(kind, export.reversed), describer(kind, export.reversed));
        }
    }
    procedures.extend(describers.into_values());
    let codes = Code::ALL.map(|code| format!("  integer, parameter, public :: {} = {}\n", code.name(), code as i32));
    include_str!("shared.f90")
        .replace("@NOTICE@", NOTICE)
        .replace("@MODULE@", &module)
        .replace("@PUBLIC@", &public)
        .replace("@CODES@", &codes.concat())
        .replace("@PROCEDURES@", &procedures)
}

/// What a subroutine says about one argument.
struct Argument {
    dummy: String,
    /// The type of the local variable that goes to C, and how it is passed.
    passed: (String, &'static str),
    /// Declarations besides that variable's.
    locals: String,
    statements: String,
}

impl Argument {
    fn new(name: &str, local: &str, kind: &Kind, is_result: bool, reversed: bool) -> Self {
        let own = kind.element.fortran;
        // Counts and switches that are only read have the default kinds, as their literals do.
        let (declared, passed, value) = match kind.element.rust {
            "usize" | "isize" if kind.is_value() => ("integer", own, format!("int({name}, c_intptr_t)")),
            "bool" if kind.is_value() => {
                ("logical", "integer(c_int8_t)", format!("merge(1_c_int8_t, 0_c_int8_t, {name})"))
            }
            _ => (own, own, name.into()),
        };
        let attributes = [
            (is_result, ", intent(out)"),
            (kind.writable && !is_result, ", intent(inout)"),
            (!kind.writable, ", intent(in)"),
            (kind.optional, ", optional"),
            (!kind.is_value(), ", target"),
        ];
        let attributes =
            String::from_iter(attributes.into_iter().filter(|&(applies, _)| applies).map(|(_, text)| text));
        let dummy = format!("    {declared}{attributes} :: {name}{}\n", subscripts(kind.rank, |_| ":"));
        let absent = if kind.rank > 0 { "foehn_array(c_null_ptr, 0, 0, 0, 0, 0)" } else { "c_null_ptr" };
        let if_present = |statements: String| match kind.optional {
            true => format!("    {local} = {absent}\n    if (present({name})) then\n{statements}    end if\n"),
            false => statements.replacen("  ", "", 1),
        };
        let address = ("type(c_ptr)".into(), ", value");
        let (passed, locals, statements) = if kind.rank > 0 {
            let call = format!("      call {}({name}, {local})\n", describer_name(kind, reversed));
            (("type(foehn_array)".into(), ""), String::new(), if_present(call))
        } else if kind.writable {
            (address, String::new(), if_present(format!("      {local} = c_loc({name})\n")))
        } else if kind.optional {
            let statements = format!("      {local}_value = {value}\n      {local} = c_loc({local}_value)\n");
            (address, format!("    {passed}, target :: {local}_value\n"), if_present(statements))
        } else {
            ((passed.into(), ", value"), String::new(), format!("    {local} = {value}\n"))
        };
        Self { dummy, passed, locals, statements }
    }
}

fn subroutine(export: &Export, name: &str, module: &str) -> String {
    let mut names = Names::new(&format!("{RESERVED} {name} {module}"), true);
    let [mut list, mut dummies, mut actuals, mut interface, mut locals, mut statements] = [const { String::new() }; 6];
    for (position, (wish, kind)) in export.arguments().enumerate() {
        let (own, local) = (names.take(wish), format!("foehn_{}", position + 1));
        let argument = Argument::new(&own, &local, kind, position >= export.parameters.len(), export.reversed);
        let (passed, manner) = argument.passed;
        list += &format!("      {own}, &\n");
        dummies += &argument.dummy;
        actuals += &format!("          {local}, &\n");
        interface += &format!("        {passed}{manner} :: {local}\n");
        locals += &format!("    {passed} :: {local}\n{}", argument.locals);
        statements += &argument.statements;
    }
    let (doc, library, symbol) = (comments(export, "  !"), export.library, export.name);
    format!(
        r#"
{doc}  recursive subroutine {name}( &
{list}      stat, errmsg)
{dummies}    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    interface
      function foehn_entry( &
{actuals}          foehn_message) bind(c, name="{library}_&
          &{symbol}")
        import
{interface}        character(kind=c_char) :: foehn_message(*)
        integer(c_int) :: foehn_entry
      end function foehn_entry
    end interface
{locals}    character(kind=c_char, len={MESSAGE_BYTES}) :: foehn_message
    integer(c_int) :: foehn_code
{statements}    foehn_code = foehn_entry( &
{actuals}          foehn_message)
    call foehn_report(foehn_code, foehn_message, stat, errmsg)
  end subroutine {name}
"#
    )
}

fn describer_name(kind: &Kind, reversed: bool) -> String {
    format!("foehn_describe_{}_{}{}", kind.element.rust, kind.rank, if reversed { "_reversed" } else { "" })
}

/// A subroutine that fills in the descriptor of an array.
fn describer(kind: &Kind, reversed: bool) -> String {
    let (name, own, code, rank) =
        (describer_name(kind, reversed), kind.element.fortran, kind.element.code.0, kind.rank);
    let (mut extents, mut strides) = (String::new(), String::new());
    for axis in 1..=rank {
        let entry = if reversed { rank + 1 - axis } else { axis };
        let next = subscripts(rank, |other| if other == axis { "2" } else { "1" });
        extents += &format!("    array%shape({entry}) = size(a, {axis}, c_intptr_t)\n");
        strides += &format!(
            "    if (array%shape({entry}) > 1) array%strides({entry}) = foehn_distance(array%data, c_loc(a{next}))\n"
        );
    }
    let (colons, first) = (subscripts(rank, |_| ":"), subscripts(rank, |_| "1"));
    format!(
        "
  recursive subroutine {name}(a, array)
    {own}, intent(in), target :: a{colons}
    type(foehn_array), intent(out) :: array
    array = foehn_array(c_null_ptr, {code}, {rank}, 0, 0, 0)
{extents}    if (any(array%shape(:{rank}) == 0)) return
    array%data = c_loc(a{first})
{strides}  end subroutine {name}
"
    )
}

/// Axes are numbered from one.
fn subscripts(rank: usize, subscript: impl Fn(usize) -> &'static str) -> String {
    if rank == 0 { String::new() } else { format!("({})", Vec::from_iter((1..=rank).map(subscript)).join(", ")) }
}
