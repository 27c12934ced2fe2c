//! A rule's parameters by name, as its Python class hands them over. Python has checked the ranges.

use std::sync::Arc;

use crate::kernel::words::Lexicon;
use crate::{Error, Result};

pub enum Parameter {
    Number(f64),
    Flag(bool),
    Text(String),
    Lexicon(Arc<Lexicon>),
    /// Python's `None`.
    Unset,
}

pub struct Parameters(pub Vec<(String, Parameter)>);

impl Parameters {
    pub fn number(&self, name: &str) -> Result<f64> {
        match self.get(name) {
            Some(Parameter::Number(number)) => Ok(*number),
            _ => Err(missing(name, "a number")),
        }
    }

    /// A whole number, or `None`.
    pub fn optional_count(&self, name: &str) -> Result<Option<usize>> {
        match self.get(name) {
            Some(Parameter::Number(count)) => Ok(Some(*count as usize)),
            Some(Parameter::Unset) => Ok(None),
            _ => Err(missing(name, "a whole number or None")),
        }
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        match self.get(name) {
            Some(Parameter::Flag(flag)) => Ok(*flag),
            _ => Err(missing(name, "True or False")),
        }
    }

    pub fn text(&self, name: &str) -> Result<String> {
        match self.get(name) {
            Some(Parameter::Text(text)) => Ok(text.clone()),
            _ => Err(missing(name, "a str")),
        }
    }

    pub fn lexicon(&self, name: &str) -> Result<Arc<Lexicon>> {
        match self.get(name) {
            Some(Parameter::Lexicon(lexicon)) => Ok(Arc::clone(lexicon)),
            _ => Err(missing(name, "a lexicon")),
        }
    }

    fn get(&self, name: &str) -> Option<&Parameter> {
        let found = self.0.iter().find(|(known, _)| known == name);
        found.map(|(_, parameter)| parameter)
    }
}

fn missing(name: &str, kind: &str) -> Error {
    Error::invalid(format!("the rule needs the parameter {name:?} as {kind}"))
}
