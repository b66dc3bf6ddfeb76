//! The names of modules and other plugins.

/// Without `ansible.builtin.` or `ansible.legacy.`.
pub fn core(name: &str) -> &str {
    name.strip_prefix("ansible.builtin.")
        .unwrap_or_else(|| legacy(name))
}

/// Without `ansible.legacy.`, under which a project's own plugins go.
pub fn legacy(name: &str) -> &str {
    name.strip_prefix("ansible.legacy.").unwrap_or(name)
}

/// Without any collection.
pub fn short(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// Also without `ansible.windows.`, to which ansible-core redirects its old Windows modules.
pub fn core_or_windows(name: &str) -> &str {
    name.strip_prefix("ansible.windows.")
        .unwrap_or_else(|| core(name))
}

/// Whether a module takes a command as free-form text.
pub fn takes_command(module: &str) -> bool {
    matches!(core(module), "command" | "shell" | "raw" | "script")
        || matches!(core_or_windows(module), "win_command" | "win_shell")
}

pub fn gathers_facts(module: &str) -> bool {
    matches!(core_or_windows(module), "gather_facts" | "setup")
}

/// The argument in which a module finds its free-form text.
pub const FREE_FORM: &str = "_raw_params";

/// ASCII letters, digits and underscores, with no digit first.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
