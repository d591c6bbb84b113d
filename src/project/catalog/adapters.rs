//! The adapters that a project can name: the built-in ones and its own plugins.

use std::collections::BTreeSet;

use loopgen_adapters::{Adapter, Agent, BUILT_IN, Compiled, Content, Output, agents};
use loopgen_ir::{DEFAULT_ADAPTERS, Project, paths, schema};

use super::plugin::Isolated;
use crate::base::error::{Error, Result};
use crate::base::fs::Root;

/// The loop file's schema where there are no plugins. A test keeps it current.
const BUILT_IN_SCHEMA: &str = include_str!("../../../schema/loop.schema.json");

#[derive(Default)]
pub(crate) struct Adapters {
    plugins: Vec<Isolated>,
}

impl Adapters {
    pub(crate) fn of(root: &Root) -> Result<Self> {
        let mut ids = root.list(paths::PLUGINS)?;
        ids.retain(|id| root.path().join(paths::PLUGINS).join(id).is_dir());
        if let Some(id) = ids.iter().find(|id| *id == "all") {
            return Err(Error::new(format!(
                "the name of the plugin {}/{id} is taken",
                paths::PLUGINS
            ))
            .help("rename its folder"));
        }
        Ok(Self {
            plugins: ids.into_iter().map(|id| Isolated::read(root, id)).collect(),
        })
    }

    /// A plugin takes the place of a built-in adapter of its name, which may be the newer of the two.
    pub(crate) fn all(&self) -> Vec<&dyn Adapter> {
        let plugins = self.plugins.iter().map(|plugin| plugin as &dyn Adapter);
        let built_in = BUILT_IN
            .iter()
            .copied()
            .filter(|it| !self.is_plugin(it.id()));
        built_in.chain(plugins).collect()
    }

    pub(crate) fn is_plugin(&self, id: &str) -> bool {
        self.plugins.iter().any(|plugin| plugin.id() == id)
    }

    /// The built-in agents that `project` compiles for.
    pub(crate) fn agents(&self, project: &Project) -> Vec<&'static Agent> {
        let is_chosen = |agent: &&Agent| project.has_adapter(agent.id) && !self.is_plugin(agent.id);
        agents().filter(is_chosen).collect()
    }

    pub(crate) fn ids(&self) -> Vec<&str> {
        self.all().into_iter().map(Adapter::id).collect()
    }

    /// What a first `apply` chooses: the usual three, and the agents that the project already has
    /// files for.
    pub(crate) fn suggested(&self, root: &Root) -> Vec<String> {
        let is_used = |adapter: &&dyn Adapter| {
            DEFAULT_ADAPTERS.contains(&adapter.id())
                || adapter
                    .signs()
                    .iter()
                    .any(|sign| root.path().join(sign).exists())
        };
        self.all()
            .into_iter()
            .filter(is_used)
            .map(|adapter| adapter.id().to_owned())
            .collect()
    }

    /// A plugin that does not load is an error only for a project that uses it.
    pub(crate) fn compile(&self, project: &Project, taken: BTreeSet<String>) -> Result<Compiled> {
        self.plugins
            .iter()
            .filter(|plugin| project.has_adapter(plugin.id()))
            .try_for_each(Isolated::check)?;
        let mut compiled =
            loopgen_adapters::compile(project, &self.all(), taken).map_err(|error| {
                Error::new(error.to_string())
                    .help("correct the plugin, or take it out of `adapters`")
            })?;
        let schema = if self.plugins.is_empty() {
            BUILT_IN_SCHEMA.to_owned()
        } else {
            schema::of_loop_file(&self.ids())
        };
        let schema = Output::new(paths::LOOP_SCHEMA, Content::File(schema));
        compiled.outputs.push(schema);
        Ok(compiled)
    }
}
