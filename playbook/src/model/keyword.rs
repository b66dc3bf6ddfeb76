//! The keywords of plays, roles, blocks and tasks, and where each may stand.

use strum::{Display, IntoStaticStr};

use self::Keyword::*;
use super::NameSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Keyword {
    Action,
    AllowDuplicates,
    Always,
    AnyErrorsFatal,
    Args,
    ArgumentSpecs,
    Async,
    Become,
    BecomeExe,
    BecomeFlags,
    BecomeMethod,
    BecomeUser,
    Block,
    ChangedWhen,
    CheckMode,
    Collections,
    Connection,
    Debugger,
    Delay,
    DelegateFacts,
    DelegateTo,
    Dependencies,
    Diff,
    Environment,
    FactPath,
    FailedWhen,
    ForceHandlers,
    GalaxyInfo,
    GatherFacts,
    GatherSubset,
    GatherTimeout,
    Handlers,
    Hosts,
    IgnoreErrors,
    IgnoreUnreachable,
    Listen,
    LocalAction,
    Loop,
    LoopControl,
    /// The NAME of `with_NAME`, whose value is then under [`Loop`].
    LoopWith,
    MaxFailPercentage,
    ModuleDefaults,
    Name,
    NoLog,
    Notify,
    Order,
    Poll,
    Port,
    PostTasks,
    PreTasks,
    Register,
    RemoteUser,
    Rescue,
    Retries,
    Roles,
    RunOnce,
    Serial,
    Strategy,
    Tags,
    Tasks,
    Throttle,
    Timeout,
    Until,
    User,
    ValidateArgspec,
    Vars,
    VarsFiles,
    VarsPrompt,
    When,
}

const EVERYWHERE: &[Keyword] = &[
    AnyErrorsFatal,
    Become,
    BecomeExe,
    BecomeFlags,
    BecomeMethod,
    BecomeUser,
    CheckMode,
    Collections,
    Connection,
    Debugger,
    Diff,
    Environment,
    IgnoreErrors,
    IgnoreUnreachable,
    ModuleDefaults,
    Name,
    NoLog,
    Port,
    RemoteUser,
    RunOnce,
    Tags,
    Throttle,
    Timeout,
    Vars,
];
const BELOW_PLAY: &[Keyword] = &[DelegateFacts, DelegateTo, When];
const TASK_ONLY: &[Keyword] = &[
    Action,
    Args,
    Async,
    ChangedWhen,
    Delay,
    FailedWhen,
    LocalAction,
    Loop,
    LoopControl,
    Notify,
    Poll,
    Register,
    Retries,
    Until,
];

/// Those of an entry of `vars_prompt`.
pub(crate) const PROMPT_KEYS: &[&str] = &[
    "name",
    "prompt",
    "default",
    "private",
    "confirm",
    "encrypt",
    "salt_size",
    "salt",
    "unsafe",
];

impl Keyword {
    pub(crate) const PLAY: NameSet<Self> = NameSet(&[
        EVERYWHERE,
        &[
            FactPath,
            ForceHandlers,
            GatherFacts,
            GatherSubset,
            GatherTimeout,
            Handlers,
            Hosts,
            MaxFailPercentage,
            Order,
            PostTasks,
            PreTasks,
            Roles,
            Serial,
            Strategy,
            Tasks,
            User,
            ValidateArgspec,
            VarsFiles,
            VarsPrompt,
        ],
    ]);
    pub(crate) const PLAYBOOK_IMPORT: NameSet<Self> = NameSet(&[EVERYWHERE, &[When]]);
    pub(crate) const ROLE: NameSet<Self> = NameSet(&[EVERYWHERE, BELOW_PLAY]);
    pub(crate) const ROLE_META: NameSet<Self> = NameSet(&[
        EVERYWHERE,
        &[AllowDuplicates, ArgumentSpecs, Dependencies, GalaxyInfo],
    ]);
    pub(crate) const BLOCK: NameSet<Self> =
        NameSet(&[EVERYWHERE, BELOW_PLAY, &[Always, Block, Notify, Rescue]]);
    pub(crate) const APPLY: NameSet<Self> = NameSet(&[EVERYWHERE, BELOW_PLAY, &[Notify]]);
    pub(crate) const TASK: NameSet<Self> = NameSet(&[EVERYWHERE, BELOW_PLAY, TASK_ONLY]);
    pub(crate) const HANDLER: NameSet<Self> =
        NameSet(&[EVERYWHERE, BELOW_PLAY, TASK_ONLY, &[Listen]]);
    pub(crate) const INCLUDE: NameSet<Self> = NameSet(&[&[
        Action,
        Args,
        Collections,
        Debugger,
        IgnoreErrors,
        Listen,
        Loop,
        LoopControl,
        Name,
        NoLog,
        Register,
        RunOnce,
        Tags,
        Timeout,
        Vars,
        When,
    ]]);

    /// Such a one gives a level its shape, and is not kept among its keywords.
    pub(crate) fn is_structure(self) -> bool {
        matches!(
            self,
            Action
                | Always
                | Args
                | Block
                | Handlers
                | LocalAction
                | PostTasks
                | PreTasks
                | Rescue
                | Roles
                | Tasks
        )
    }
}
