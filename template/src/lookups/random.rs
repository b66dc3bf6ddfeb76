//! Random choices and strings.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::options::LookupOptions;
use crate::call::PluginCall;
use crate::engine::check_size;
use crate::python::random::Random;
use crate::{Error, Result, Value};

pub(super) const DIGITS: &str = "0123456789";
pub(super) const LOWERCASE: &str = "abcdefghijklmnopqrstuvwxyz";
pub(super) const UPPERCASE: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
pub(super) const PUNCTUATION: &str = r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;

/// The system's secure generator, or Python's when there is a seed.
pub(super) struct Dice(Option<Random>);

impl Dice {
    pub(super) fn new(seed: Option<&str>) -> Result<Self> {
        Ok(Self(
            seed.map(|seed| Random::new(&seed.into())).transpose()?,
        ))
    }

    fn below(&mut self, limit: usize) -> Result<usize> {
        if let Some(twister) = &mut self.0 {
            return Ok(twister.below(limit as u128) as usize);
        }
        loop {
            let bits = getrandom::u64().map_err(|error| Error::new(error.to_string()))?;
            let number = bits as usize % limit.next_power_of_two();
            if number < limit {
                return Ok(number);
            }
        }
    }

    pub(super) fn draw(&mut self, alphabet: &str, count: i128) -> Result<String> {
        let alphabet = Vec::from_iter(alphabet.chars());
        let count = check_size(count.max(0) as u128)?;
        if alphabet.is_empty() {
            return Err(Error::new("there are no characters to choose from"));
        }
        (0..count)
            .map(|_| Ok(alphabet[self.below(alphabet.len())?]))
            .collect()
    }
}

pub(super) fn random_choice(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    Ok(Vec::from_iter(fastrand::choice(&call.positional).cloned()))
}

pub(super) fn random_string(call: &mut PluginCall<'_>) -> Result<Vec<Value>> {
    if !call.positional.is_empty() {
        return Err(Error::new("its options must be given by name"));
    }
    let options = LookupOptions::of(call);
    let seed = options.text("seed")?;
    let mut dice = Dice::new(seed.as_deref())?;
    let mut length = options.integer("length")?.unwrap_or(8);
    let mut text = String::new();
    let mut alphabet = options.text_or("override_all", "")?;
    if alphabet.is_empty() {
        let [upper, lower, numbers, special] = classes(&options)?;
        for (name, class) in [
            ("upper", &upper),
            ("lower", &lower),
            ("numbers", &numbers),
            ("special", &special),
        ] {
            if options.flag(name, true)? {
                alphabet += class;
            }
        }
        for (name, class) in [
            ("min_numeric", numbers),
            ("min_lower", lower),
            ("min_upper", upper),
            ("min_special", special),
        ] {
            if let Some(least) = options.integer(name)?.filter(|&least| least > 0) {
                text += &dice.draw(&class, least)?;
                length -= least;
            }
        }
    }
    let mut characters = Vec::from_iter((text + &dice.draw(&alphabet, length)?).chars());
    // With a seed, Ansible leaves the required characters in front.
    if seed.is_none() {
        for last in 1..characters.len() {
            characters.swap(last, dice.below(last + 1)?);
        }
    }
    let text = String::from_iter(characters);
    Ok(vec![
        if options.flag("base64", false)? {
            BASE64_STANDARD.encode(text)
        } else {
            text
        }
        .into(),
    ])
}

fn classes(options: &LookupOptions) -> Result<[String; 4]> {
    let mut unwanted = options.text_or("similar_chars", "il1LoO0")?;
    if !options.flag("ignore_similar_chars", false)? {
        unwanted.clear();
    }
    let mut classes = [UPPERCASE, LOWERCASE, DIGITS, PUNCTUATION]
        .map(|class| class.replace(|one| unwanted.contains(one), ""));
    if let Some(special) = options
        .text("override_special")?
        .filter(|special| !special.is_empty())
    {
        classes[3] = special;
    }
    Ok(classes)
}
