//! Why a call failed, and how C learns of it.

use std::any::Any;
use std::ffi::c_int;

/// What the C entry point returns, unless all is well.
#[derive(Clone, Copy, Debug)]
pub enum Code {
    Null = 1,
    Type,
    Rank,
    Layout,
    Overlap,
    Value,
    Panic,
    Failed,
}

impl Code {
    pub const ALL: [Self; 8] =
        [Self::Null, Self::Type, Self::Rank, Self::Layout, Self::Overlap, Self::Value, Self::Panic, Self::Failed];

    /// Its constant in C and Fortran.
    pub fn name(self) -> String {
        format!("FOEHN_{self:?}").to_uppercase()
    }

    #[cold]
    pub fn with(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into() }
    }
}

pub struct Failure {
    pub(super) code: Code,
    pub(super) message: String,
}

pub const MESSAGE_BYTES: usize = 512;

/// C's `foehn_error`. The caller owns it, so threads and libraries cannot mix up their messages.
#[repr(C)]
pub struct Message([u8; MESSAGE_BYTES]);

impl Failure {
    pub(super) fn about(self, argument: &str) -> Self {
        self.code.with(format!("`{argument}` {}", self.message))
    }

    pub(super) fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref().copied());
        Code::Panic.with(format!("panicked: {}", text.unwrap_or("no message")))
    }

    pub(super) fn text(&self, program: &str) -> String {
        format!("{program}: {}", self.message.replace('\0', " "))
    }

    /// # Safety
    /// `error` is null, or can be written.
    pub(super) unsafe fn report(&self, program: &str, error: *mut Message) -> c_int {
        if !error.is_null() {
            let text = self.text(program);
            let length = text.floor_char_boundary(MESSAGE_BYTES - 1);
            let mut message = [0; MESSAGE_BYTES];
            message[..length].copy_from_slice(&text.as_bytes()[..length]);
            unsafe { error.write(Message(message)) };
        }
        self.code as c_int
    }
}
