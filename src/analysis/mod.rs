//! Analyses read IR and never change it.
#![forbid(unsafe_code)]

pub mod budget;
pub mod cfg;
pub mod escape;
pub mod handlers;
pub mod loop_facts;
pub mod origins;
pub mod points_to;
pub mod polynomial;
pub mod stretches;
pub mod summaries;
pub mod validity;
