//! A security context with one service (RFC 4121).
#![allow(unsafe_code, reason = "it calls GSSAPI")]

use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Duration;

use super::cache::MemoryCache;
use super::failure::KerberosFailure;
use super::library::{
    BindingAddress, Buffer, ChannelBindings, Functions, IovBuffer, KeyValue, KeyValueSet, Oid,
    Owned, functions,
};
use super::tickets::principal;
use crate::security::{Sealed, SecurityContext};
use crate::{Error, ErrorKind, WinrmSettings};

/// 1.2.840.113554.1.2.2, and below 1.2.840.113554.1.2.1 the types of names.
const KERBEROS: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02";
const USER_NAME: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x01";
const SERVICE_NAME: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x04";

const DELEGATION: u32 = 1;
/// Mutual authentication, no replays, sequence, confidentiality and integrity.
const PROTECTION: u32 = 2 | 4 | 8 | 16 | 32;
const CONTINUE_NEEDED: u32 = 1;
const INITIATE: i32 = 1;

const IOV_DATA: u32 = 1;
const IOV_HEADER: u32 = 2;
const IOV_ALLOCATED_HEADER: u32 = 0x1_0000 | IOV_HEADER;
const IOV_ALLOCATED_PADDING: u32 = 0x1_0000 | 9;

type Done<T = ()> = Result<T, KerberosFailure>;

pub(crate) struct KerberosContext {
    /// Such as `HTTP/web1.example.com`.
    pub(crate) service: String,
    pub(crate) client: String,
    library: &'static Functions,
    context: Owned<'static>,
    credential: Owned<'static>,
    target: Owned<'static>,
    channel_binding: Option<Vec<u8>>,
    wanted_flags: u32,
    flags: u32,
    is_complete: bool,
    first_token: Option<Vec<u8>>,
    _cache: Option<Arc<MemoryCache>>,
}

// SAFETY: GSSAPI's handles belong to no thread, and only `&mut self` uses them.
unsafe impl Send for KerberosContext {}

impl KerberosContext {
    /// Without a `cache`, the user's own is used. It may ask the KDC.
    pub(super) fn new(
        settings: &WinrmSettings,
        cache: Option<Arc<MemoryCache>>,
        channel_binding: Option<Vec<u8>>,
    ) -> Result<Self, Error> {
        let library = functions()?;
        let credential = match &cache {
            Some(cache) => Credential::acquire(library, None, Some(cache))
                .map_err(|failure| failure.about_user(&settings.user))?,
            None => Credential::of_user(library, &settings.user)?,
        };
        let (wanted, service) = (&settings.kerberos, settings.service_name());
        let explain =
            |failure: KerberosFailure| failure.about_service(&service, settings.variables);
        let mut context = Self {
            target: import_name(library, &service.replacen('/', "@", 1), SERVICE_NAME)
                .map_err(explain)?,
            // SAFETY: it deletes the context that `advance` makes.
            context: Owned::new(|it| unsafe {
                _ = (library.gss_delete_sec_context)(&mut 0, it, null_mut())
            }),
            service: service.clone(),
            client: credential.owner,
            credential: credential.handle,
            wanted_flags: PROTECTION | if wanted.delegate { DELEGATION } else { 0 },
            flags: 0,
            is_complete: false,
            first_token: None,
            library,
            channel_binding,
            _cache: cache,
        };
        context.first_token = Some(context.advance(&[]).map_err(explain)?);
        Ok(context)
    }

    /// Whether the service gets a ticket with which it can act as the user.
    pub(crate) fn delegates(&self) -> bool {
        self.flags & DELEGATION != 0
    }

    fn advance(&mut self, token: &[u8]) -> Done<Vec<u8>> {
        let bindings = self.channel_binding.as_deref().map(|data| ChannelBindings {
            addresses: [(); 2].map(|()| BindingAddress(0, Buffer::EMPTY)),
            application_data: Buffer::of(data),
        });
        let (mut minor, mut output) = (0, Buffer::EMPTY);
        // SAFETY: the handles are this value's own, and the buffers outlive the call.
        let major = unsafe {
            (self.library.gss_init_sec_context)(
                &mut minor,
                self.credential.handle,
                &mut self.context.handle,
                self.target.handle,
                &Oid::of(KERBEROS),
                self.wanted_flags,
                0,
                bindings.as_ref(),
                &Buffer::of(token),
                null_mut(),
                &mut output,
                &mut self.flags,
                null_mut(),
            )
        };
        let output = self.library.take(output);
        check(self.library, major & !CONTINUE_NEEDED, minor)?;
        self.is_complete = major == 0;
        Ok(output)
    }
}

impl SecurityContext for KerberosContext {
    fn step(&mut self, token: &[u8]) -> Result<Vec<u8>, Error> {
        match self.first_token.take() {
            Some(first) => Ok(first),
            None => self
                .advance(token)
                .map_err(|failure| failure.about_answer(&self.service)),
        }
    }

    fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Windows wants the trailer inside the header, which is what a wrap without one gives.
    fn seal(&mut self, message: &[u8]) -> Option<Sealed> {
        let (mut data, mut is_encrypted) = (message.to_vec(), 0);
        let parts = [
            (IOV_ALLOCATED_HEADER, Buffer::EMPTY),
            (IOV_DATA, Buffer::in_place(&mut data)),
            (IOV_ALLOCATED_PADDING, Buffer::EMPTY),
        ];
        let mut parts = parts.map(|(kind, buffer)| IovBuffer { kind, buffer });
        // SAFETY: there are three parts, and `data` outlives the call.
        let major = unsafe {
            (self.library.gss_wrap_iov)(
                &mut 0,
                self.context.handle,
                1,
                0,
                &mut is_encrypted,
                parts.as_mut_ptr(),
                3,
            )
        };
        let [header, _, padding] = parts;
        let [header, padding] = [header, padding].map(|part| self.library.take(part.buffer));
        (major == 0 && is_encrypted != 0).then(|| Sealed {
            overhead: header.len(),
            padding: padding.len(),
            bytes: [header, data, padding].concat(),
        })
    }

    fn unseal(&mut self, sealed: &[u8]) -> Option<Vec<u8>> {
        let (mut output, mut is_encrypted) = (Buffer::EMPTY, 0);
        // SAFETY: it only reads `sealed`.
        let major = unsafe {
            (self.library.gss_unwrap)(
                &mut 0,
                self.context.handle,
                &Buffer::of(sealed),
                &mut output,
                &mut is_encrypted,
                null_mut(),
            )
        };
        // A replayed or reordered message sets a bit too.
        Some(self.library.take(output)).filter(|_| major == 0 && is_encrypted != 0)
    }

    /// WinRM leaves out the padding of RC4, without which `gss_unwrap` refuses a token.
    fn unseal_part(&mut self, sealed: &[u8], overhead: usize) -> Option<Vec<u8>> {
        let (header, data) = sealed.split_at_checked(overhead)?;
        let (mut header, mut data, mut is_encrypted) = (header.to_vec(), data.to_vec(), 0);
        let parts = [
            (IOV_HEADER, Buffer::in_place(&mut header)),
            (IOV_DATA, Buffer::in_place(&mut data)),
            // Older releases of the library look for the padding in the last part of data.
            (IOV_DATA, Buffer::EMPTY),
        ];
        let mut parts = parts.map(|(kind, buffer)| IovBuffer { kind, buffer });
        // SAFETY: there are three parts, whose bytes outlive the call.
        let major = unsafe {
            (self.library.gss_unwrap_iov)(
                &mut 0,
                self.context.handle,
                &mut is_encrypted,
                null_mut(),
                parts.as_mut_ptr(),
                3,
            )
        };
        (major == 0 && is_encrypted != 0).then_some(data)
    }
}

pub(super) struct Credential {
    handle: Owned<'static>,
    owner: String,
    pub(super) lifetime: Duration,
}

impl Credential {
    /// From the user's own cache, or their collection of caches. It must be that of `user`.
    fn of_user(library: &'static Functions, user: &str) -> Result<Self, Error> {
        let wanted = principal(user)?;
        let named = Some(wanted).filter(|name| !name.is_empty());
        let found =
            Self::acquire(library, named, None).or_else(|_| Self::acquire(library, None, None));
        let found = found.map_err(|failure| {
            let cause = format!("there is no usable Kerberos ticket: {}", failure.message);
            Error::new(
                ErrorKind::Login,
                cause,
                "run `kinit user@REALM`, or set ansible_password",
            )
        })?;
        let (owner, wanted) = (found.owner.to_lowercase(), wanted.to_lowercase());
        if wanted.is_empty()
            || owner == wanted
            || owner
                .rsplit_once('@')
                .is_some_and(|(name, _)| name == wanted)
        {
            return Ok(found);
        }
        Err(Error::new(
            ErrorKind::Settings,
            format!(
                "ansible_user is `{user}`, but the Kerberos ticket cache belongs to `{}`",
                found.owner
            ),
            "run kinit for that user, or set ansible_password",
        ))
    }

    pub(super) fn acquire(
        library: &'static Functions,
        user: Option<&str>,
        cache: Option<&MemoryCache>,
    ) -> Done<Self> {
        let name = user
            .map(|user| import_name(library, user, USER_NAME))
            .transpose()?;
        let name = name.as_ref().map_or(null_mut(), |name| name.handle);
        let place = cache.map(|cache| KeyValue(c"ccache".as_ptr(), cache.name.as_ptr()));
        let store = place.as_ref().map(|place| KeyValueSet(1, place));
        let (mut minor, mut seconds, mut owner, mut text) =
            (0, 0, empty_name(library), Buffer::EMPTY);
        // SAFETY: each handle is used after the call that filled it has succeeded.
        unsafe {
            let mut handle = Owned::new(|it| _ = (library.gss_release_cred)(&mut 0, it));
            let major = (library.gss_acquire_cred_from)(
                &mut minor,
                name,
                0,
                null_mut(),
                INITIATE,
                store.as_ref(),
                &mut handle.handle,
                null_mut(),
                null_mut(),
            );
            check(library, major, minor)?;
            let major = (library.gss_inquire_cred)(
                &mut minor,
                handle.handle,
                &mut owner.handle,
                &mut seconds,
                null_mut(),
                null_mut(),
            );
            check(library, major, minor)?;
            let major = (library.gss_display_name)(&mut minor, owner.handle, &mut text, null_mut());
            check(library, major, minor)?;
            Ok(Self {
                handle,
                owner: String::from_utf8_lossy(&library.take(text)).into(),
                lifetime: Duration::from_secs(seconds.into()),
            })
        }
    }
}

fn empty_name(library: &'static Functions) -> Owned<'static> {
    // SAFETY: only names are put in it.
    Owned::new(|it| unsafe { _ = (library.gss_release_name)(&mut 0, it) })
}

fn import_name(
    library: &'static Functions,
    text: &str,
    kind: &'static [u8],
) -> Done<Owned<'static>> {
    let (mut minor, mut name) = (0, empty_name(library));
    // SAFETY: it copies the text.
    let major = unsafe {
        (library.gss_import_name)(
            &mut minor,
            &Buffer::of(text.as_bytes()),
            &Oid::of(kind),
            &mut name.handle,
        )
    };
    check(library, major, minor).map(|()| name)
}

fn check(library: &Functions, major: u32, minor: u32) -> Done {
    if major == 0 {
        return Ok(());
    }
    let (status, kind) = if minor == 0 { (major, 1) } else { (minor, 2) };
    let mut text = Buffer::EMPTY;
    // SAFETY: it only fills the buffer.
    unsafe { (library.gss_display_status)(&mut 0, status, kind, null_mut(), &mut 0, &mut text) };
    Err(KerberosFailure::of_code(
        minor.cast_signed(),
        String::from_utf8_lossy(&library.take(text)).into(),
    ))
}
