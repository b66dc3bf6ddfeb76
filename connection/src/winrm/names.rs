//! The inventory variables that messages name, which differ between `winrm` and `psrp`.

#[derive(Debug)]
pub(crate) struct Names {
    pub(crate) auth: &'static str,
    pub(crate) scheme: &'static str,
    pub(crate) validation: &'static str,
    pub(crate) ca_bundle: &'static str,
    pub(crate) encryption: &'static str,
    pub(crate) certificate: &'static str,
    pub(crate) key: &'static str,
    pub(crate) proxy: &'static str,
    pub(crate) hostname: &'static str,
    pub(crate) service: &'static str,
}

pub(crate) static WINRM: Names = Names {
    auth: "ansible_winrm_transport",
    scheme: "ansible_winrm_scheme",
    validation: "ansible_winrm_server_cert_validation",
    ca_bundle: "ansible_winrm_ca_trust_path",
    encryption: "ansible_winrm_message_encryption",
    certificate: "ansible_winrm_cert_pem",
    key: "ansible_winrm_cert_key_pem",
    proxy: "ansible_winrm_proxy",
    hostname: "ansible_winrm_kerberos_hostname_override",
    service: "ansible_winrm_service",
};

pub(crate) static PSRP: Names = Names {
    auth: "ansible_psrp_auth",
    scheme: "ansible_psrp_protocol",
    validation: "ansible_psrp_cert_validation",
    ca_bundle: "ansible_psrp_ca_cert",
    encryption: "ansible_psrp_message_encryption",
    certificate: "ansible_psrp_certificate_pem",
    key: "ansible_psrp_certificate_key_pem",
    proxy: "ansible_psrp_proxy",
    hostname: "ansible_psrp_negotiate_hostname_override",
    service: "ansible_psrp_negotiate_service",
};
