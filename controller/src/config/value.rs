//! The types that a setting can have.

use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use secrecy::SecretString;
use strum::{EnumString, IntoStaticStr, VariantNames};
use winvoke_conventions::{boolean, paths};
use winvoke_template::Value;

/// A setting's text.
pub(super) struct Written<'a> {
    pub(super) text: String,
    /// The variable, or the file, line and key, that sets it.
    pub(super) origin: String,
    /// The folder that relative paths start from.
    pub(super) base: &'a Path,
}

impl Written<'_> {
    fn path(&self, typed: &str) -> PathBuf {
        let current = std::env::current_dir().unwrap_or_default();
        let typed = typed.trim().replace("{{CWD}}", &current.to_string_lossy());
        self.base.join(paths::expand(&typed))
    }
}

pub(super) trait Setting: Sized {
    fn read(written: &Written) -> Option<Self>;

    /// As the `config` lookup gives it.
    fn shown(&self) -> Value;

    fn expected() -> String {
        "text".into()
    }
}

/// Folders, separated as in `PATH`.
#[derive(Clone, Default)]
pub struct SearchPath(pub Vec<PathBuf>);

/// Where something is set, if only that matters.
#[derive(Clone)]
pub struct SettingOrigin(pub String);

macro_rules! setting {
    ($($type:ty),+: $expected:expr, |$written:ident| $read:expr, |$it:ident| $shown:expr) => {$(
        impl Setting for $type {
            fn read($written: &Written) -> Option<Self> {
                $read
            }

            fn shown(&self) -> Value {
                let $it = self;
                $shown.into()
            }

            fn expected() -> String {
                $expected.into()
            }
        }
    )+};
}

setting!(bool: "true or false", |it| boolean::parse(&it.text), |flag| *flag);
setting!(u8, u16, u32: "a whole number", |it| it.text.trim().parse().ok(), |number| i128::from(*number));
setting!(NonZeroU32, NonZeroUsize: "1 or more", |it| it.text.trim().parse().ok(), |number| number.get() as i128);
setting!(NonZeroU16: "a port from 1 to 65535", |it| it.text.trim().parse().ok(), |port| i128::from(port.get()));
setting!(String: "text", |it| Some(it.text.clone()), |text| text.as_str());
setting!(SecretString: "text", |it| Some(it.text.as_str().into()), |_secret| Value::None);
setting!(SettingOrigin: "text", |it| Some(Self(it.origin.clone())), |_origin| Value::None);
setting!(PathBuf: "a path", |it| Some(it.path(&it.text)), |path| &*paths::absolute(path).to_string_lossy());
setting!(SearchPath: "a list of folders", |it| {
    let items = std::env::split_paths(&it.text).filter(|item| item != Path::new(""));
    Some(Self(items.map(|item| it.path(&item.to_string_lossy())).collect()))
}, |list| list.0.shown());
setting!(EngineChoice, Gathering, HashBehaviour, OnMismatch, ResultFormat: Self::VARIANTS.join(" or "),
    |it| it.text.trim().to_lowercase().parse().ok(), |choice| <&str>::from(choice));

/// Separated by commas.
impl<T: Setting> Setting for Vec<T> {
    fn read(written: &Written) -> Option<Self> {
        let items = written.text.split(',').map(str::trim);
        let item = |text: &str| {
            T::read(&Written {
                text: text.to_owned(),
                origin: String::new(),
                base: written.base,
            })
        };
        items.filter(|text| !text.is_empty()).map(item).collect()
    }

    fn shown(&self) -> Value {
        self.iter().map(T::shown).collect()
    }
}

impl<T: Setting> Setting for Option<T> {
    fn read(written: &Written) -> Option<Self> {
        T::read(written).map(Some)
    }

    fn shown(&self) -> Value {
        self.as_ref().map(T::shown).into()
    }

    fn expected() -> String {
        T::expected()
    }
}

macro_rules! choices {
    ($($name:ident { $($choice:ident),+ })+) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr, VariantNames)]
        #[strum(serialize_all = "lowercase")]
        pub enum $name { $($choice),+ }
    )+};
}

choices! {
    EngineChoice { Auto, Native, Ansible }
    Gathering { Implicit, Explicit, Smart }
    HashBehaviour { Replace, Merge }
    OnMismatch { Warning, Error, Ignore }
    ResultFormat { Json, Yaml }
}
