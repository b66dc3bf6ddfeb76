//! What the module's background process says, as its `poll` operation passes it on.

use serde::Deserialize;
use serde_json::Value;

/// `orcSucceeded` of Windows Update's `OperationResultCode`.
const SUCCEEDED: i64 = 2;

pub(super) enum UpdaterMessage {
    Found(UpdateSearch),
    Working(UpdateStep, Advance),
    Finished(UpdateStep, Outcomes),
    Exit(UpdaterExit),
    /// One that changes no result, such as `started`.
    Other,
}

impl UpdaterMessage {
    pub(super) fn read(message: &Value) -> Result<Self, serde_json::Error> {
        let body = &message["result"];
        let working = |step| {
            let advance = Advance::deserialize(&body["progress"]);
            advance.map_or(Self::Other, |advance| Self::Working(step, advance))
        };
        Ok(match message["task"].as_str().unwrap_or_default() {
            "search_result" => Self::Found(UpdateSearch::deserialize(body)?),
            "download" => working(UpdateStep::Download),
            "install" => working(UpdateStep::Install),
            "download_result" => Self::Finished(UpdateStep::Download, Outcomes::deserialize(body)?),
            "install_result" => Self::Finished(UpdateStep::Install, Outcomes::deserialize(body)?),
            "exit" => Self::Exit(UpdaterExit::deserialize(body)?),
            _ => Self::Other,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UpdateStep {
    Download,
    Install,
}

#[derive(Deserialize)]
pub(super) struct UpdateSearch {
    /// All that apply, the filtered ones too.
    pub(super) updates: Vec<OfferedUpdate>,
    pub(super) filtered: Vec<Filtered>,
}

#[derive(Default, Deserialize)]
pub(super) struct OfferedUpdate {
    pub(super) id: String,
    pub(super) title: Option<String>,
    pub(super) kb: Vec<String>,
    pub(super) categories: Vec<Value>,
}

#[derive(Deserialize)]
pub(super) struct Filtered {
    pub(super) id: String,
    pub(super) reasons: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Advance {
    pub(super) current_update_id: String,
    pub(super) percent_complete: u32,
}

#[derive(Deserialize)]
pub(super) struct Outcomes {
    pub(super) info: Vec<UpdateOutcome>,
}

#[derive(Deserialize)]
pub(super) struct UpdateOutcome {
    pub(super) id: String,
    result_code: i64,
    hresult: i64,
}

impl UpdateOutcome {
    /// The HRESULT, unsigned, unless the step succeeded.
    pub(super) fn failure(&self) -> Option<u32> {
        (self.result_code != SUCCEEDED).then_some(self.hresult as u32)
    }
}

#[derive(Deserialize)]
pub(super) struct UpdaterExit {
    pub(super) changed: bool,
    pub(super) failed: bool,
    pub(super) reboot_required: bool,
    pub(super) exception: Option<Exception>,
}

impl UpdaterExit {
    /// The boot time, if the round failed because that boot was ending.
    pub(super) fn interrupted_boot(&self) -> Option<&str> {
        self.exception.as_ref()?.ending_boot.as_deref()
    }
}

#[derive(Deserialize)]
pub(super) struct Exception {
    pub(super) message: String,
    pub(super) exception: Option<String>,
    pub(super) hresult: Option<i64>,
    #[serde(rename = "_is_rebooting_last_boot_time")]
    ending_boot: Option<String>,
}
