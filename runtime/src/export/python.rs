//! Calls from Python. NumPy's arrays are described where they lie, and the program runs without the GIL.

use std::any::Any;
use std::ffi::{CStr, CString};
use std::sync::Mutex;

use ndarray::ArrayD;
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{IntoPyArray, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyImportError, PyOverflowError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict, PyString, PyTuple};

use super::descriptor::Descriptor;
use super::failure::{Code, Failure};
use super::interfaces::python::Signature;
use super::kind::{Element, Kind, Primitive, TypeCode, with_primitives};
use super::outcome::{Value, Values};
use super::{Export, overlap};
use crate::state::lock;

/// Adds every `#[program(export)]` in the build to a PyO3 module. It needs the feature `python`.
///
/// ```no_run
/// use pyo3::prelude::*;
///
/// #[foehn::program(export)]
/// fn halve(a: &mut ndarray::ArrayRef1<f64>) {
///     *a *= 0.5;
/// }
///
/// #[pymodule]
/// fn model(module: &Bound<'_, PyModule>) -> PyResult<()> {
///     foehn::add_to_python(module)
/// }
/// ```
pub fn add_to_python(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // rust-numpy would panic in the first call instead.
    module.py().import("numpy")?;
    for export in Export::all() {
        let signature = Signature::of(export);
        if module.hasattr(&signature.name)? {
            return Err(PyImportError::new_err(format!("the module has two items named `{}`", signature.name)));
        }
        let (name, help) = (leaked(signature.name.clone())?, leaked(signature.help(export))?);
        let function = Function { export, names: signature.parameters };
        let call = move |given: &Bound<'_, PyTuple>, named: Option<&Bound<'_, PyDict>>| function.call(given, named);
        module.add(&signature.name, PyCFunction::new_closure(module.py(), Some(name), Some(help), call)?)?;
    }
    Ok(())
}

/// Python never unloads an extension.
fn leaked(text: String) -> PyResult<&'static CStr> {
    Ok(Box::leak(CString::new(text)?.into_boxed_c_str()))
}

struct Function {
    export: &'static Export,
    names: Vec<String>,
}

impl Function {
    fn call<'py>(&self, given: &Bound<'py, PyTuple>, named: Option<&Bound<'py, PyDict>>) -> PyResult<Py<PyAny>> {
        let (py, export) = (given.py(), self.export);
        let objects = self.bind(given, named).map_err(|failure| self.exception(failure))?;
        let mut scalars = vec![0u64; objects.len()];
        let mut arguments = Vec::with_capacity(objects.len());
        for ((object, scalar), (name, kind)) in objects.iter().zip(&mut scalars).zip(export.parameters) {
            arguments.push(describe(object.as_ref(), kind, scalar).map_err(|fault| self.exception(fault.about(name)))?);
        }
        let values = py.detach(|| {
            // SAFETY: NumPy's descriptions are true, and `objects` keeps the arrays alive.
            unsafe { export.check(&arguments) }?;
            let _loan = Loan::take(export, &arguments)?;
            unsafe { export.run(&arguments) }
        });
        self.wrap(py, values.map_err(|failure| self.exception(failure))?)
    }

    /// The object for each parameter, unless it is optional and left out or `None`.
    fn bind<'py>(
        &self,
        given: &Bound<'py, PyTuple>,
        named: Option<&Bound<'py, PyDict>>,
    ) -> Result<Vec<Option<Bound<'py, PyAny>>>, Failure> {
        if given.len() > self.names.len() {
            return Err(Code::Type.with(format!(
                "got {} arguments, but takes at most {}",
                given.len(),
                self.names.len()
            )));
        }
        let mut objects = Vec::from_iter(given.iter().map(Some));
        objects.resize(self.names.len(), None);
        for (key, object) in named.into_iter().flatten() {
            let key = key.cast::<PyString>().map(|key| key.to_string_lossy()).unwrap_or_default();
            let position = self.names.iter().position(|name| *name == key);
            let position = position.ok_or_else(|| Code::Type.with("is not a parameter").about(&key))?;
            if objects[position].replace(object).is_some() {
                return Err(Code::Type.with("is given twice").about(&key));
            }
        }
        for (object, (name, kind)) in objects.iter_mut().zip(self.export.parameters) {
            if kind.optional {
                object.take_if(|object| object.is_none());
            } else if object.is_none() {
                return Err(Code::Type.with("is missing").about(name));
            }
        }
        Ok(objects)
    }

    fn wrap(&self, py: Python<'_>, values: Values) -> PyResult<Py<PyAny>> {
        let kinds = self.export.results.iter().map(|(_, kind)| kind.element);
        let objects = values.into_iter().zip(kinds).map(|(value, element)| to_python(py, value, element));
        let mut objects = objects.collect::<PyResult<Vec<_>>>()?;
        match objects.len() {
            0 => Ok(py.None()),
            1 => Ok(objects.remove(0)),
            _ => PyTuple::new(py, objects)?.into_py_any(py),
        }
    }

    fn exception(&self, failure: Failure) -> PyErr {
        let text = failure.text(self.export.name);
        match failure.code {
            Code::Null | Code::Type | Code::Rank => PyTypeError::new_err(text),
            Code::Layout | Code::Overlap | Code::Value => PyValueError::new_err(text),
            Code::Panic | Code::Failed => PyRuntimeError::new_err(text),
        }
    }
}

/// A number is put in `scalar`. One that the program writes comes as an array of no axes.
fn describe(object: Option<&Bound<'_, PyAny>>, kind: &Kind, scalar: &mut u64) -> Result<Descriptor, Failure> {
    let Some(object) = object else { return Ok(Descriptor::ABSENT) };
    let wrong_type = |wanted: &str| {
        let own = object.get_type().name().map(|name| name.to_string()).unwrap_or_default();
        Code::Type.with(format!("has type {own}, but must be {wanted}"))
    };
    if kind.is_value() {
        return match from_python(object, kind.element, scalar) {
            Ok(()) => Ok(Descriptor::scalar(std::ptr::from_mut(scalar).cast(), kind.element.code)),
            Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
                Err(Code::Value.with(format!("is out of range for {}", kind.element.code)))
            }
            Err(_) => Err(wrong_type(kind.element.python())),
        };
    }
    let array = object.cast::<PyUntypedArray>().map_err(|_| wrong_type("a NumPy array"))?;
    let dtype = array.dtype();
    let element = TypeCode::new(dtype.kind(), dtype.itemsize().min(255));
    if element != kind.element.code || dtype.is_native_byteorder() == Some(false) {
        return Err(Code::Type.with(format!("holds {dtype}, but must hold {}", kind.element.code)));
    }
    // SAFETY: the object is an array, and this thread is attached to the interpreter.
    let fields = unsafe { &*_PyArray_GET_ITEM_DATA(array.as_array_ptr()) };
    let descriptor = Descriptor {
        data: fields.data.cast(),
        element,
        rank: array.ndim() as _,
        read_only: (fields.flags & NPY_ARRAY_WRITEABLE == 0).into(),
        shape: std::array::from_fn(|axis| array.shape().get(axis).map_or(0, |&extent| extent as isize)),
        strides: std::array::from_fn(|axis| array.strides().get(axis).copied().unwrap_or(0)),
    };
    Ok(descriptor.tidied())
}

macro_rules! conversions {
    ($($rust:ident, $raw:ty, $($_:literal),*;)*) => {
        fn from_python(object: &Bound<'_, PyAny>, element: Element, place: &mut u64) -> PyResult<()> {
            $(if element.rust == $rust::ELEMENT.rust {
                // SAFETY: no primitive is larger than the place.
                unsafe { std::ptr::from_mut(place).cast::<$rust>().write(object.extract()?) };
            })*
            Ok(())
        }

        /// NumPy takes over an array's memory.
        fn to_python(py: Python<'_>, value: Box<dyn Value>, element: Element) -> PyResult<Py<PyAny>> {
            let value: Box<dyn Any> = value;
            $(if element.rust == $rust::ELEMENT.rust {
                return match value.downcast::<ArrayD<$rust>>() {
                    Ok(array) => array.into_pyarray(py).into_py_any(py),
                    Err(scalar) => scalar.downcast_ref::<$rust>().into_py_any(py),
                };
            })*
            unreachable!("every element is primitive")
        }
    };
}
with_primitives!(conversions);

/// The arrays of the calls that are running now, each with its loan and whether it is written.
static LENT: Mutex<Vec<(usize, bool, Descriptor)>> = Mutex::new(Vec::new());

/// Keeps calls in other threads from writing what this one uses, or using what it writes. rust-numpy's own borrows
/// would also refuse threads that work on neighbouring blocks of columns.
struct Loan(usize);

impl Loan {
    fn take(export: &Export, arguments: &[Descriptor]) -> Result<Self, Failure> {
        let arrays = || export.present(arguments).filter(|(_, kind, _)| !kind.is_value());
        let mut lent = lock(&LENT);
        for (name, kind, own) in arrays() {
            if lent.iter().any(|(_, is_written, other)| (kind.writable || *is_written) && overlap::between(own, other))
            {
                return Err(Code::Overlap.with("overlaps an array that a call in another thread is using").about(name));
            }
        }
        let id = arguments.as_ptr().addr();
        lent.extend(arrays().map(|(_, kind, &own)| (id, kind.writable, own)));
        Ok(Self(id))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        lock(&LENT).retain(|&(id, ..)| id != self.0);
    }
}
