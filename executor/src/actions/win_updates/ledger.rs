//! What all the rounds of a task found and did.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::messages::{OfferedUpdate, Outcomes, UpdateSearch, UpdateStep, UpdaterExit};
use super::{UpdatePlan, hresult};
use crate::TaskResult;

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) changed: bool,
    pub(super) rebooted: bool,
    pub(super) reboot_required: bool,
    updates: IndexMap<String, Update>,
    /// The ids that the current round set out to install.
    selected: IndexSet<String>,
    /// The ids that it installed.
    installed: IndexSet<String>,
    /// The first round's start, for the notices about the task's arguments.
    first_start: Option<TaskResult>,
    warnings: Vec<String>,
}

#[derive(Default)]
struct Update {
    offer: OfferedUpdate,
    filtered_reasons: Option<Vec<String>>,
    downloaded: bool,
    installed: bool,
    /// How often Windows said that it had installed it.
    installations: u32,
    failure: Option<(i64, String)>,
}

impl Ledger {
    pub(super) fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    pub(super) fn begin_round(&mut self, started: &TaskResult) {
        self.selected.clear();
        self.installed.clear();
        self.first_start.get_or_insert_with(|| started.clone());
    }

    pub(super) fn title<'a>(&'a self, id: &'a str) -> &'a str {
        let update = self.updates.get(id);
        let title = update.and_then(|update| update.offer.title.as_deref());
        title.unwrap_or(id)
    }

    pub(super) fn note_search(&mut self, search: UpdateSearch) {
        let filtered = search.filtered.into_iter();
        let mut reasons: IndexMap<_, _> = filtered.map(|it| (it.id, it.reasons)).collect();
        for offer in search.updates {
            let update = self.updates.entry(offer.id.clone()).or_default();
            update.filtered_reasons = reasons.swap_remove(&offer.id);
            if update.filtered_reasons.is_none() {
                self.selected.insert(offer.id.clone());
            }
            update.offer = offer;
        }
    }

    pub(super) fn note_outcomes(&mut self, step: UpdateStep, outcomes: &Outcomes) {
        for outcome in &outcomes.info {
            self.note(step, &outcome.id, outcome.failure());
        }
    }

    fn note(&mut self, step: UpdateStep, id: &str, failure: Option<u32>) {
        let update = self.updates.entry(id.to_owned()).or_default();
        update.failure = failure.map(|code| (code.into(), hresult::describe(code)));
        match step {
            UpdateStep::Download => update.downloaded = failure.is_none(),
            UpdateStep::Install => update.installed = failure.is_none(),
        }
        if step == UpdateStep::Install && failure.is_none() && self.installed.insert(id.to_owned())
        {
            update.installations += 1;
        }
    }

    /// Makes up for lost messages: a round succeeds only if each of its updates did.
    pub(super) fn bridge_gap(&mut self, plan: &UpdatePlan, exit: &UpdaterExit) {
        if exit.changed && !exit.failed && plan.downloads {
            for id in self.selected.clone() {
                self.note(UpdateStep::Download, &id, None);
                if plan.installs {
                    self.note(UpdateStep::Install, &id, None);
                }
            }
        }
        if exit.failed || self.selected.is_empty() {
            self.warn(
                "Some of Windows Update's reports were lost with the connection, \
                 so the lists and counts of updates may be incomplete.",
            );
        }
    }

    /// Fails if this round only installed, once more than allowed, what earlier ones had.
    pub(super) fn fail_returning_updates(
        &mut self,
        retries: u32,
        round_failed: bool,
    ) -> Option<TaskResult> {
        let returns = |id: &String| self.updates[id].installations > retries;
        if round_failed || self.installed.is_empty() || !self.installed.iter().all(returns) {
            return None;
        }
        for id in &self.installed {
            let update = &mut self.updates[id];
            update.installed = false;
            let cause = "Windows offered this update again after it was installed";
            update.failure = Some((-1, cause.into()));
        }
        let ids: Vec<_> = self.installed.iter().map(String::as_str).collect();
        Some(TaskResult::failure(format!(
            "An update loop was detected: Windows offers updates again that it said it had \
             installed, perhaps because a reboot rolls them back. Check its log on the host. \
             Updates in the reboot loop are: {}",
            ids.join(", ")
        )))
    }

    pub(super) fn into_result(self, failure: Option<TaskResult>) -> TaskResult {
        let mut result = match (self.first_start, failure) {
            // Nothing began, as with invalid arguments.
            (None, Some(failure)) => return failure,
            (start, failure) => {
                let outcome = failure.unwrap_or_else(|| TaskResult::new(Map::new()));
                let mut result = start.unwrap_or_else(|| outcome.clone());
                result.values_mut().clone_from(outcome.values());
                result.add_warnings(outcome.warnings().to_vec());
                result
            }
        };
        let (filtered, found): (Vec<_>, Vec<_>) =
            (self.updates.iter()).partition(|(_, update)| update.filtered_reasons.is_some());
        let count = |test: fn(&Update) -> bool| found.iter().filter(|(_, it)| test(it)).count();
        let listing = |updates: &[(&String, &Update)]| -> Value {
            let entries = updates.iter().map(|(id, it)| (id.as_str(), it.values(id)));
            entries.collect()
        };
        let values = [
            ("changed", json!(self.changed)),
            ("reboot_required", json!(self.reboot_required)),
            ("rebooted", json!(self.rebooted)),
            ("found_update_count", json!(found.len())),
            ("installed_update_count", json!(count(|it| it.installed))),
            ("failed_update_count", json!(count(Update::failed))),
            ("updates", listing(&found)),
            ("filtered_updates", listing(&filtered)),
        ];
        let values = values.map(|(name, value)| (name.to_owned(), value));
        result.values_mut().extend(values);
        result.add_warnings(self.warnings);
        result
    }
}

impl Update {
    fn failed(&self) -> bool {
        self.failure.is_some()
    }

    fn values(&self, id: &str) -> Value {
        let articles = self.offer.kb.iter();
        let numbers = articles.map(|article| article.strip_prefix("KB").unwrap_or(article));
        let mut values = json!({
            "id": id,
            "title": self.offer.title,
            "kb": numbers.collect::<Vec<_>>(),
            "categories": self.offer.categories,
            "downloaded": self.downloaded,
            "installed": self.installed,
        });
        if let Some(reasons) = &self.filtered_reasons {
            values["filtered_reasons"] = json!(reasons);
        }
        if let Some((code, cause)) = &self.failure {
            values["failure_hresult_code"] = json!(code);
            values["failure_msg"] = json!(cause);
        }
        values
    }
}
