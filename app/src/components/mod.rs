//! Pieces that several pages share. Each erases its type, which keeps the compiler quick.

pub mod chrome;
pub mod controls;
pub mod forms;
pub mod narrowing;
pub mod plan_list;
pub mod shortcuts;
pub mod table;
pub mod text;
