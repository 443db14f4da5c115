//! Pieces that several pages share. Each erases its type, which keeps the compiler quick.

pub mod chrome;
pub mod forms;
pub mod plan_list;
pub mod text;
