//! The adapters that a project can name.

use loopgen_adapters::{Adapter, BUILT_IN, Compiled};
use loopgen_ir::{DEFAULT_ADAPTERS, Project};

use crate::error::{Error, Result};
use crate::fs::Root;

pub(crate) struct Adapters;

impl Adapters {
    pub(crate) fn of(_root: &Root) -> Result<Self> {
        Ok(Self)
    }

    pub(crate) fn all(&self) -> Vec<&dyn Adapter> {
        BUILT_IN.iter().map(|adapter| *adapter as &dyn Adapter).collect()
    }

    pub(crate) fn ids(&self) -> Vec<&str> {
        self.all().into_iter().map(Adapter::id).collect()
    }

    /// What a first `apply` chooses: the usual three, and the agents that the project already has files for.
    pub(crate) fn suggested(&self, root: &Root) -> Vec<String> {
        let is_used = |adapter: &&dyn Adapter| {
            DEFAULT_ADAPTERS.contains(&adapter.id())
                || adapter.signs().iter().any(|sign| root.path().join(sign).exists())
        };
        self.all().into_iter().filter(is_used).map(|adapter| adapter.id().to_owned()).collect()
    }

    pub(crate) fn compile(&self, project: &Project) -> Result<Compiled> {
        loopgen_adapters::compile(project, &self.all()).map_err(|error| Error::new(error.to_string()))
    }
}
