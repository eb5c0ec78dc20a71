//! The planner, which turns the steps of a sweep file into stages.

mod derived;
mod keys;
mod parts;
mod queries;
mod step;
mod steps;
pub(crate) mod sweep;
mod tables;
