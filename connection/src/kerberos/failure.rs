//! Why Kerberos gave no ticket, and what to do.

use crate::winrm::names::Names;
use crate::{Error, ErrorKind};

/// libkrb5 adds this to the error numbers of RFC 4120 7.5.9, and has its own from 128 on.
const ERROR_BASE: i32 = -1_765_328_384;

const CLOCK_HINT: &str = "set the clocks of the controller, the host and the KDC within five minutes of each other (on Windows: `w32tm /resync`)";
const KDC_HINT: &str =
    "check that the realm's KDC is in DNS or in krb5.conf, and that its port 88 can be reached";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The KDC has judged the password, which counts towards locking the account.
    Refused,
    NoKdc,
    ClockSkew,
    Other,
}

pub(super) struct KerberosFailure {
    pub(super) cause: Cause,
    pub(super) message: String,
}

impl KerberosFailure {
    pub(super) fn of_code(code: i32, message: String) -> Self {
        let cause = match code.wrapping_sub(ERROR_BASE) {
            // CLIENT_REVOKED, KEY_EXPIRED, PREAUTH_FAILED, BAD_INTEGRITY and the library's PREAUTH_FAILED
            18 | 23 | 24 | 31 | 210 => Cause::Refused,
            // REALM_UNKNOWN, KDC_UNREACH and REALM_CANT_RESOLVE
            154 | 156 | 220 => Cause::NoKdc,
            // TKT_NYV, SKEW and KDCREP_SKEW
            33 | 37 | 148 => Cause::ClockSkew,
            _ => Cause::Other,
        };
        Self { cause, message }
    }

    pub(super) fn silence() -> Self {
        Self {
            cause: Cause::NoKdc,
            message: "the KDC did not answer in time".into(),
        }
    }

    pub(super) fn about_user(&self, user: &str) -> Error {
        let hint = match self.cause {
            Cause::Refused => {
                "check ansible_password, and that the account is not locked, disabled or expired"
            }
            _ => "check that ansible_user is user@REALM, and that the realm knows that user",
        };
        self.explain(format!("cannot get a Kerberos ticket for `{user}`"), hint)
            .refusing_password(self.cause == Cause::Refused)
    }

    pub(super) fn about_service(&self, service: &str, names: &Names) -> Error {
        let hint = format!(
            "put the host's full name in the domain in ansible_host or {}, and its service in {}; `setspn -L HOST` lists its names",
            names.hostname, names.service
        );
        self.explain(
            format!("cannot get a Kerberos ticket for the service {service}"),
            &hint,
        )
    }

    pub(super) fn about_answer(&self, service: &str) -> Error {
        let hint = format!(
            "check that {service} belongs to this host's own account (`setspn -Q {service}`)"
        );
        self.explain(
            format!("the host did not accept the Kerberos ticket for {service}"),
            &hint,
        )
    }

    fn explain(&self, what: String, hint: &str) -> Error {
        let hint = match self.cause {
            Cause::NoKdc => KDC_HINT,
            Cause::ClockSkew => CLOCK_HINT,
            Cause::Refused | Cause::Other => hint,
        };
        let mut error = Error::new(ErrorKind::Login, format!("{what}: {}", self.message), hint);
        error.lacks_kdc = self.cause == Cause::NoKdc;
        error
    }
}
