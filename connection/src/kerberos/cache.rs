//! A ticket cache in this process's memory, so that no ticket is left on the disk.
#![allow(unsafe_code, reason = "it calls libkrb5")]

use std::ffi::{CStr, CString};
use std::path::Path;
use std::ptr::{null, null_mut};

use secrecy::zeroize::Zeroizing;
use secrecy::{ExposeSecret, SecretString};

use super::failure::KerberosFailure;
use super::library::{Functions, Owned};

type Done<T = ()> = Result<T, KerberosFailure>;

/// Dropping it destroys its tickets.
pub(super) struct MemoryCache {
    pub(super) name: CString,
    library: &'static Functions,
}

impl MemoryCache {
    pub(super) fn new(library: &'static Functions) -> Self {
        let name = format!("MEMORY:winvoke-{}", uuid::Uuid::new_v4());
        Self {
            name: CString::new(name).unwrap_or_default(),
            library,
        }
    }

    /// Asks the KDC for a ticket-granting ticket.
    pub(super) fn log_on(
        &self,
        principal: &str,
        password: &SecretString,
        forwardable: bool,
    ) -> Done {
        let (library, krb5) = (self.library, Krb5::new(self.library)?);
        let (context, cache) = (krb5.context.handle, krb5.cache(&self.name)?);
        let (name, password) = (
            c_text(principal)?,
            Zeroizing::new(c_text(password.expose_secret())?.into_bytes_with_nul()),
        );
        // More than a `krb5_creds`, which the cache makes it needless to read.
        let mut credentials = [0_u64; 64];
        let credentials = credentials.as_mut_ptr().cast();
        // SAFETY: each handle is used after the call that filled it has succeeded, and before its context goes.
        unsafe {
            let mut client = Owned::new(|it| (library.krb5_free_principal)(context, *it));
            krb5.check((library.krb5_parse_name)(
                context,
                name.as_ptr(),
                &mut client.handle,
            ))?;
            let mut options = Owned::new(|it| (library.krb5_get_init_creds_opt_free)(context, *it));
            krb5.check((library.krb5_get_init_creds_opt_alloc)(
                context,
                &mut options.handle,
            ))?;
            (library.krb5_get_init_creds_opt_set_forwardable)(options.handle, forwardable.into());
            // Active Directory then takes a realm in any letter case.
            (library.krb5_get_init_creds_opt_set_canonicalize)(options.handle, 1);
            krb5.check((library.krb5_get_init_creds_opt_set_out_ccache)(
                context,
                options.handle,
                cache.handle,
            ))?;
            let no_prompter = null_mut();
            krb5.check((library.krb5_get_init_creds_password)(
                context,
                credentials,
                client.handle,
                password.as_ptr().cast(),
                no_prompter,
                null_mut(),
                0,
                null(),
                options.handle,
            ))?;
            (library.krb5_free_cred_contents)(context, credentials);
        }
        Ok(())
    }

    /// Moves the tickets of a file here, and destroys the file.
    pub(super) fn take_from(&self, file: &Path) -> Done {
        let krb5 = Krb5::new(self.library)?;
        let mut source = krb5.cache(&c_text(&format!("FILE:{}", file.display()))?)?;
        let target = krb5.cache(&self.name)?;
        // SAFETY: both are open. Success closes the source.
        krb5.check(unsafe {
            (self.library.krb5_cc_move)(krb5.context.handle, source.handle, target.handle)
        })?;
        source.handle = null_mut();
        Ok(())
    }
}

impl Drop for MemoryCache {
    fn drop(&mut self) {
        if let Ok(krb5) = Krb5::new(self.library)
            && let Ok(mut cache) = krb5.cache(&self.name)
        {
            // SAFETY: it is open, and this also closes it.
            unsafe {
                (self.library.krb5_cc_destroy)(
                    krb5.context.handle,
                    std::mem::take(&mut cache.handle),
                )
            };
        }
    }
}

/// The one that krb5.conf or DNS names.
pub(super) fn default_realm(library: &'static Functions) -> Option<String> {
    let krb5 = Krb5::new(library).ok()?;
    let context = krb5.context.handle;
    // SAFETY: a call that succeeds gives a C string, which is freed before its context.
    unsafe {
        let mut realm = Owned::new(|it| (library.krb5_free_default_realm)(context, *it));
        let code = (library.krb5_get_default_realm)(context, &mut realm.handle);
        (code == 0).then(|| CStr::from_ptr(realm.handle.cast()).to_string_lossy().into())
    }
}

/// A `krb5_context`, which only one thread may use.
struct Krb5 {
    context: Owned<'static>,
    library: &'static Functions,
}

impl Krb5 {
    fn new(library: &'static Functions) -> Done<Self> {
        // SAFETY: it frees the context that the next call makes.
        let context = Owned::new(|it| unsafe { (library.krb5_free_context)(*it) });
        let mut krb5 = Self { context, library };
        // SAFETY: it only fills the handle.
        let code = unsafe { (library.krb5_init_context)(&mut krb5.context.handle) };
        krb5.check(code).map(|()| krb5)
    }

    fn cache(&self, name: &CStr) -> Done<Owned<'_>> {
        let (library, context) = (self.library, self.context.handle);
        // SAFETY: the result borrows the context.
        unsafe {
            let mut cache = Owned::new(move |it| _ = (library.krb5_cc_close)(context, *it));
            self.check((library.krb5_cc_resolve)(
                context,
                name.as_ptr(),
                &mut cache.handle,
            ))?;
            Ok(cache)
        }
    }

    fn check(&self, code: i32) -> Done {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: it always gives a string, also for a null context.
        unsafe {
            let message = (self.library.krb5_get_error_message)(self.context.handle, code);
            let failure =
                KerberosFailure::of_code(code, CStr::from_ptr(message).to_string_lossy().into());
            (self.library.krb5_free_error_message)(self.context.handle, message);
            Err(failure)
        }
    }
}

fn c_text(text: &str) -> Done<CString> {
    CString::new(text).map_err(|_| {
        KerberosFailure::of_code(0, "a name or password holds a null character".into())
    })
}
