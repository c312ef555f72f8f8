//! Watch, index, ask the rules, write.
