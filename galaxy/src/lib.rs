//! Installs and lists Ansible collections, for `winvoke collection`.
//!
//! This crate serves that command alone, and has no stable API.

mod api;
mod archive;
mod artifact;
mod catalog;
mod error;
mod folder;
mod git;
mod http;
mod install;
mod installed;
mod limits;
mod login;
mod metadata;
mod name;
mod requirement;
mod requirements_file;
mod resolve;
mod server;
mod staging;
mod tree;
mod version;

#[doc(hidden)]
pub use {
    install::{InstallEvent, InstallOptions, Replace, install},
    installed::{Installed, installed_in},
    login::Login,
    name::Name,
    requirement::Requirement,
    requirements_file::RequirementsFile,
    server::{Network, Server},
};
