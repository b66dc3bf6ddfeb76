//! One thing that bears on the choice of an engine.

use winvoke_yaml::Position;

#[derive(Clone)]
pub struct Finding {
    pub kind: FindingKind,
    pub name: String,
    pub place: Option<Position>,
    /// Without Ansible, a task is sure to fail, or a result may differ unseen.
    pub is_decisive: bool,
}

/// Each is shown as its heading in a report.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, strum::Display)]
pub enum FindingKind {
    #[strum(to_string = "Hosts that are not Windows")]
    Host,
    #[strum(to_string = "Python modules")]
    Module,
    #[strum(to_string = "Python actions")]
    Action,
    #[strum(to_string = "Python filters")]
    Filter,
    #[strum(to_string = "Python tests")]
    Test,
    #[strum(to_string = "Python lookups")]
    Lookup,
    #[strum(to_string = "Vars plugins")]
    Vars,
    #[strum(to_string = "Inventory plugins")]
    Inventory,
    #[strum(to_string = "Callback plugins")]
    Callback,
    #[strum(to_string = "Connection plugins")]
    Connection,
    #[strum(to_string = "Become plugins")]
    Become,
    #[strum(to_string = "Strategy plugins")]
    Strategy,
    #[strum(to_string = "Keywords and flags that winvoke lacks")]
    Keyword,
    #[strum(to_string = "Settings that winvoke does not follow")]
    Setting,
    #[strum(
        to_string = "Resources that need the line `#Requires -Version 5.1` to run under Ansible"
    )]
    Resource,
    #[strum(to_string = "Modules that need the collection ansible.windows to run under Ansible")]
    BuiltIn,
    #[strum(to_string = "Logins that cannot work")]
    Login,
}

impl FindingKind {
    pub fn needs_ansible(self) -> bool {
        !self.stops_ansible() && self != Self::Login
    }

    pub fn stops_ansible(self) -> bool {
        matches!(self, Self::Resource | Self::BuiltIn)
    }
}
