//! The layers of a WS-Management listener, which `winrm` and `psrp` share.

use std::net::SocketAddr;
use std::time::Duration;

use super::certificate::Summary;
use super::network::{Service, Speech, listen_to};
use super::{Stage, Step, StepStatus, failed};
use crate::winrm::http::proxy_for;
use crate::winrm::probe::{self, Offer};
use crate::{ErrorKind, WinrmAuth, WinrmProxy, WinrmSettings, kerberos};

/// For each guess at what else a port speaks, once it has failed to speak as expected.
const GUESS_LIMIT: Duration = Duration::from_secs(5);
const LISTENERS: &str = "winrm enumerate winrm/config/listener";

pub(super) async fn examine(
    plugin: &str,
    settings: &WinrmSettings,
    steps: &mut Vec<Step>,
) -> Result<(), Step> {
    steps.push(Step::passed(
        "settings",
        format!("{plugin} to {}", settings.url()),
    ));
    let address = if uses_proxy(settings) {
        let reason = "a proxy makes the connection";
        steps.extend(["name", "port"].map(|name| Step::skipped(name, reason)));
        None
    } else {
        Some(service(settings).connect(steps).await?)
    };

    // Unverified, so that a certificate can be shown whatever is wrong with it.
    let offer = match probe::offer(&unverified(settings)).await {
        Ok(offer) => offer,
        Err(error) => {
            let name = if settings.https { "tls" } else { "methods" };
            let mix_up = match address {
                Some(address) => other_protocol(name, settings, address).await,
                None => None,
            };
            return Err(mix_up.unwrap_or_else(|| failed(name, &error)));
        }
    };
    if settings.https {
        steps.push(tls(settings, &offer).await?);
    }
    steps.push(methods(settings, &offer)?);
    let mut usable = settings.auth.iter().filter(|method| offer.has(**method));
    let step = match usable.next() {
        Some(WinrmAuth::Kerberos) => ticket(settings).await,
        Some(WinrmAuth::Certificate) => match offer.check_client_certificate(settings) {
            Ok(()) => return Ok(()),
            Err(error) => failed("handshake", &error),
        },
        _ => return Ok(()),
    };
    steps.push(match step.status {
        StepStatus::Failed if usable.next().is_none() => return Err(step),
        StepStatus::Failed => Step::skipped(
            step.name,
            format!("{}; the next method will be tried", step.detail),
        ),
        _ => step,
    });
    Ok(())
}

/// Only the KDC is asked.
async fn ticket(settings: &WinrmSettings) -> Step {
    let context = match kerberos::begin(settings, None).await {
        Ok(context) => context,
        Err(error) => return failed("ticket", &error),
    };
    let ticket = format!("{} has a ticket for {}", context.client, context.service);
    match (settings.kerberos.delegate, context.delegates()) {
        (true, false) => Step::failed(
            "ticket",
            format!("{ticket}, but it cannot be forwarded, so the host gets none to delegate"),
            "get it with `kinit -f`, or add -f to ansible_winrm_kinit_args. In Active Directory, the account must not be \
             \"sensitive and cannot be delegated\", nor in Protected Users",
        ),
        (_, true) => Step::passed("ticket", format!("{ticket}, and delegates")),
        _ => Step::passed("ticket", ticket),
    }
}

fn uses_proxy(settings: &WinrmSettings) -> bool {
    proxy_for(settings).is_some()
}

fn service(settings: &WinrmSettings) -> Service<'_> {
    let enable = if settings.https {
        "run on the host, which needs a server certificate (plain WinRM is on ansible_port=5985):\n  winrm quickconfig -transport:https"
    } else {
        "run on the host:\n  Enable-PSRemoting -Force"
    };
    Service {
        host: &settings.host,
        port: settings.port,
        limit: settings.connect_timeout,
        enable,
    }
}

fn unverified(settings: &WinrmSettings) -> WinrmSettings {
    let mut settings = settings.clone();
    settings.verify_certificate = false;
    settings
}

async fn other_protocol(
    name: &'static str,
    settings: &WinrmSettings,
    address: SocketAddr,
) -> Option<Step> {
    let limit = settings.connect_timeout.min(GUESS_LIMIT);
    let scheme = settings.variables.scheme;
    let mut over_tls = unverified(settings);
    (over_tls.https, over_tls.proxy) = (true, WinrmProxy::Direct);
    (over_tls.connect_timeout, over_tls.read_timeout) = (limit, limit);
    let (cause, fix) = if !settings.https && probe::offer(&over_tls).await.is_ok() {
        (
            "speaks HTTPS, but the settings say HTTP".to_owned(),
            format!("set {scheme}=https"),
        )
    } else {
        match listen_to(address, limit).await {
            Speech::Http if settings.https => (
                "speaks HTTP, but the settings say HTTPS".to_owned(),
                format!("set {scheme}=http, or set ansible_port to the HTTPS listener's (5986)"),
            ),
            Speech::Ssh(banner) => (
                format!("is an SSH server ({banner})"),
                "set ansible_connection=ssh, or set ansible_port to WinRM's (5985 or 5986)".into(),
            ),
            Speech::Other => ("does not speak HTTP".to_owned(), wrong_port()),
            Speech::Http | Speech::Nothing => return None,
        }
    };
    Some(Step::failed(name, format!("{address} {cause}"), fix))
}

fn wrong_port() -> String {
    format!(
        "set ansible_port to a port that WinRM listens on. To list them, on the host:\n  {LISTENERS}"
    )
}

async fn tls(settings: &WinrmSettings, offer: &Offer) -> Result<Step, Step> {
    let summary = offer.certificate.as_deref().and_then(Summary::of);
    let facts = summary
        .as_ref()
        .map_or("the certificate cannot be read", |summary| &summary.text);
    if !settings.verify_certificate {
        let detail = format!("not verified, as the settings ask; {facts}");
        return Ok(Step::passed("tls", detail));
    }
    match probe::offer(settings).await {
        Ok(_) => Ok(Step::passed("tls", format!("trusted; {facts}"))),
        Err(error) if error.kind() == ErrorKind::Trust => {
            let mut fixes = summary
                .iter()
                .flat_map(|summary| summary.fixes(settings))
                .collect::<Vec<_>>();
            fixes.push(error.hint().to_owned());
            Err(Step::failed(
                "tls",
                format!("{error}\n{facts}"),
                fixes.join("\n"),
            ))
        }
        Err(error) => Err(failed("tls", &error)),
    }
}

fn methods(settings: &WinrmSettings, offer: &Offer) -> Result<Step, Step> {
    if offer.status != 401 {
        let cause = format!(
            "{} answered HTTP {} instead of asking for a login",
            settings.url(),
            offer.status
        );
        let fix = if uses_proxy(settings) {
            "the proxy may have answered: check its address and login, or add the host to NO_PROXY"
                .to_owned()
        } else {
            format!(
                "this is another web server, or the WinRM service is stopped (`Start-Service WinRM`); {}",
                wrong_port()
            )
        };
        return Err(Step::failed("methods", cause, fix));
    }
    let is_offered = |method: &&WinrmAuth| offer.has(**method);
    let offered = match offer.schemes.join(", ") {
        none if none.is_empty() => "no login method".to_owned(),
        some => some,
    };
    let usable = names(settings.auth.iter().filter(is_offered));
    if !usable.is_empty() {
        let detail = format!("offers {offered}; will use {usable}");
        return Ok(Step::passed("methods", detail));
    }

    let variable = settings.variables.auth;
    let mut fix = match METHODS.iter().find(is_offered) {
        Some(method) => format!("set {variable}={}, or run on the host:", name(*method)),
        None => "run on the host:".to_owned(),
    };
    if let Some(method) = settings.auth.first() {
        fix = format!("{fix}\n  {}", enabling(*method));
    }
    let cause = format!("offers {offered}, but not {}", names(settings.auth.iter()));
    Err(Step::failed("methods", cause, fix))
}

/// Those that need the least setting up come first.
const METHODS: [WinrmAuth; 5] = [
    WinrmAuth::Ntlm,
    WinrmAuth::Kerberos,
    WinrmAuth::CredSsp,
    WinrmAuth::Basic,
    WinrmAuth::Certificate,
];

fn name(method: WinrmAuth) -> String {
    method.to_string().to_lowercase()
}

fn names<'a>(methods: impl Iterator<Item = &'a WinrmAuth>) -> String {
    let names: Vec<_> = methods.map(|method| name(*method)).collect();
    names.join(" or ")
}

fn enabling(method: WinrmAuth) -> String {
    match method {
        WinrmAuth::CredSsp => "Enable-WSManCredSSP -Role Server -Force".to_owned(),
        _ => format!(
            r"Set-Item WSMan:\localhost\Service\Auth\{} -Value $true",
            method.schemes()[0]
        ),
    }
}

pub(super) fn login(settings: &WinrmSettings) -> Stage {
    let success = match settings.user.as_str() {
        "" => "accepted".to_owned(),
        user => format!("accepted as {user}"),
    };
    // Kerberos has only domain accounts, which UAC does not filter.
    let advice = if settings.auth == [WinrmAuth::Kerberos] {
        ""
    } else {
        "if the password is right and this is a local administrator other than Administrator, UAC takes its rights away. This lifts that for every such account on the host:\n  \
         New-ItemProperty -Path HKLM:\\SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\Policies\\System -Name LocalAccountTokenFilterPolicy -PropertyType DWord -Value 1 -Force"
    };
    Stage::new("login", success, advice)
}

pub(super) fn winrs_shell() -> Stage {
    Stage::new(
        "shell",
        "opened a remote shell",
        "if remote shells are switched off, run on the host:\n  Set-Item WSMan:\\localhost\\Shell\\AllowRemoteShellAccess -Value $true",
    )
}

pub(super) fn runspace_pool(configuration: &str) -> Stage {
    Stage::new(
        "shell",
        format!("opened a runspace pool in {configuration}"),
        "",
    )
}
