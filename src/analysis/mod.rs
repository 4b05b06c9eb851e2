//! Analyses read IR and never change it.
#![forbid(unsafe_code)]

pub mod cfg;
pub mod summaries;
