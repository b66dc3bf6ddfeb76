//! The functions of GSSAPI (RFC 2744) and of libkrb5 that winvoke calls.
#![allow(unsafe_code, reason = "it loads a C library")]

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, ErrorKind};

#[cfg(target_os = "macos")]
const FILES: &[&str] = &[
    "/opt/homebrew/opt/krb5/lib/libgssapi_krb5.dylib",
    "/usr/local/opt/krb5/lib/libgssapi_krb5.dylib",
    "libgssapi_krb5.2.2.dylib",
];
#[cfg(not(target_os = "macos"))]
const FILES: &[&str] = &["libgssapi_krb5.so.2"];

/// Any of the library's opaque pointers.
pub(super) type Handle = *mut c_void;

#[repr(C)]
pub(super) struct Buffer {
    pub(super) length: usize,
    pub(super) value: *mut c_void,
}

impl Buffer {
    pub(super) const EMPTY: Self = Self {
        length: 0,
        value: null_mut(),
    };

    /// For the library to read while `bytes` lives.
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self {
            length: bytes.len(),
            value: bytes.as_ptr().cast_mut().cast(),
        }
    }

    /// For the library to change while `bytes` lives.
    pub(super) fn in_place(bytes: &mut [u8]) -> Self {
        Self {
            length: bytes.len(),
            value: bytes.as_mut_ptr().cast(),
        }
    }
}

// gssapi.h packs its structures on Intel Macs.
#[repr(C)]
#[cfg_attr(all(target_os = "macos", target_arch = "x86_64"), repr(packed(2)))]
pub(super) struct Oid {
    length: u32,
    elements: *const u8,
}

impl Oid {
    pub(super) fn of(der: &'static [u8]) -> Self {
        Self {
            length: der.len() as u32,
            elements: der.as_ptr(),
        }
    }
}

#[repr(C)]
pub(super) struct IovBuffer {
    pub(super) kind: u32,
    pub(super) buffer: Buffer,
}

#[repr(C)]
#[cfg_attr(all(target_os = "macos", target_arch = "x86_64"), repr(packed(2)))]
pub(super) struct ChannelBindings {
    /// The initiator's and the acceptor's, each after its type.
    pub(super) addresses: [BindingAddress; 2],
    pub(super) application_data: Buffer,
}

#[repr(C)]
#[cfg_attr(all(target_os = "macos", target_arch = "x86_64"), repr(packed(2)))]
pub(super) struct BindingAddress(pub(super) u32, pub(super) Buffer);

#[repr(C)]
pub(super) struct KeyValue(pub(super) *const c_char, pub(super) *const c_char);

#[repr(C)]
pub(super) struct KeyValueSet(pub(super) u32, pub(super) *const KeyValue);

macro_rules! functions {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)+) => {
        pub(super) struct Functions {
            $(pub(super) $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)+
            _library: Library,
        }

        impl Functions {
            fn load(file: &str) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of MIT's headers, and the library is kept with them.
                unsafe {
                    let library = Library::new(file)?;
                    Ok(Self {
                        $($name: *library.get(stringify!($name).as_bytes())?,)+
                        _library: library,
                    })
                }
            }
        }
    };
}

functions! {
    fn gss_import_name(&mut u32, &Buffer, &Oid, &mut Handle) -> u32;
    fn gss_display_name(&mut u32, Handle, &mut Buffer, Handle) -> u32;
    fn gss_display_status(&mut u32, u32, c_int, Handle, &mut u32, &mut Buffer) -> u32;
    fn gss_acquire_cred_from(&mut u32, Handle, u32, Handle, c_int, Option<&KeyValueSet>, &mut Handle, Handle, Handle) -> u32;
    fn gss_inquire_cred(&mut u32, Handle, &mut Handle, &mut u32, Handle, Handle) -> u32;
    fn gss_init_sec_context(&mut u32, Handle, &mut Handle, Handle, &Oid, u32, u32, Option<&ChannelBindings>, &Buffer, Handle, &mut Buffer, &mut u32, Handle) -> u32;
    fn gss_wrap_iov(&mut u32, Handle, c_int, u32, &mut c_int, *mut IovBuffer, c_int) -> u32;
    fn gss_unwrap(&mut u32, Handle, &Buffer, &mut Buffer, &mut c_int, Handle) -> u32;
    fn gss_unwrap_iov(&mut u32, Handle, &mut c_int, Handle, *mut IovBuffer, c_int) -> u32;
    fn gss_release_buffer(&mut u32, &mut Buffer) -> u32;
    fn gss_release_name(&mut u32, &mut Handle) -> u32;
    fn gss_release_cred(&mut u32, &mut Handle) -> u32;
    fn gss_delete_sec_context(&mut u32, &mut Handle, Handle) -> u32;

    fn krb5_init_context(&mut Handle) -> i32;
    fn krb5_free_context(Handle);
    fn krb5_get_error_message(Handle, i32) -> *const c_char;
    fn krb5_free_error_message(Handle, *const c_char);
    fn krb5_get_default_realm(Handle, &mut Handle) -> i32;
    fn krb5_free_default_realm(Handle, Handle);
    fn krb5_parse_name(Handle, *const c_char, &mut Handle) -> i32;
    fn krb5_free_principal(Handle, Handle);
    fn krb5_cc_resolve(Handle, *const c_char, &mut Handle) -> i32;
    fn krb5_cc_move(Handle, Handle, Handle) -> i32;
    fn krb5_cc_close(Handle, Handle) -> i32;
    fn krb5_cc_destroy(Handle, Handle) -> i32;
    fn krb5_get_init_creds_opt_alloc(Handle, &mut Handle) -> i32;
    fn krb5_get_init_creds_opt_free(Handle, Handle);
    fn krb5_get_init_creds_opt_set_forwardable(Handle, c_int);
    fn krb5_get_init_creds_opt_set_canonicalize(Handle, c_int);
    fn krb5_get_init_creds_opt_set_out_ccache(Handle, Handle, Handle) -> i32;
    fn krb5_get_init_creds_password(Handle, Handle, Handle, *const c_char, Handle, Handle, i32, *const c_char, Handle) -> i32;
    fn krb5_free_cred_contents(Handle, Handle);
}

pub(super) fn functions() -> Result<&'static Functions, Error> {
    static LOADED: LazyLock<Result<Functions, libloading::Error>> = LazyLock::new(|| {
        let others = |error| {
            FILES[1..]
                .iter()
                .find_map(|file| Functions::load(file).ok())
                .ok_or(error)
        };
        Functions::load(FILES[0]).or_else(others)
    });
    LOADED.as_ref().map_err(|error| {
        Error::new(
            ErrorKind::Settings,
            format!("the Kerberos login needs MIT's Kerberos library: {error}"),
            match cfg!(windows) {
                true => "run winvoke in WSL, or log on with ntlm or credssp",
                false => "install libgssapi-krb5-2 (Fedora and Alpine: krb5-libs; Homebrew: krb5)",
            },
        )
    })
}

impl Functions {
    /// Copies and frees a buffer that the library has filled.
    pub(super) fn take(&self, mut buffer: Buffer) -> Vec<u8> {
        if buffer.value.is_null() {
            return Vec::new();
        }
        // SAFETY: the library gave this many bytes there, and they are freed once.
        unsafe {
            let bytes = std::slice::from_raw_parts(buffer.value.cast(), buffer.length).to_vec();
            (self.gss_release_buffer)(&mut 0, &mut buffer);
            bytes
        }
    }
}

/// A handle that is released when this is dropped.
pub(super) struct Owned<'a> {
    pub(super) handle: Handle,
    release: Box<dyn Fn(&mut Handle) + 'a>,
}

impl<'a> Owned<'a> {
    /// It is empty until the library fills it.
    pub(super) fn new(release: impl Fn(&mut Handle) + 'a) -> Self {
        Self {
            handle: null_mut(),
            release: Box::new(release),
        }
    }
}

impl Drop for Owned<'_> {
    fn drop(&mut self) {
        if !self.handle.is_null() {
            (self.release)(&mut self.handle);
        }
    }
}
