//! MCP servers, in each agent's own file and spelling.

use indexmap::IndexMap;
use loopgen_ir::mcp::{Server, Transport, variables};
use loopgen_ir::yaml::is_unset;
use serde_json::{Value, json};

use crate::agent::{ServerFile, Shape};
use crate::{Agent, Content, Context, Entry, Output};

impl ServerFile {
    /// The error is what the agent lacks.
    fn spell(self, server: &Server) -> Result<Value, &'static str> {
        let Server {
            command,
            args,
            env,
            url,
            headers,
            transport,
        } = server;
        let mut value = match self.shape {
            Shape::Codex => return codex(server).map(without_unset),
            Shape::Opencode if url.is_some() => {
                json!({ "type": "remote", "url": url, "headers": headers })
            }
            Shape::Opencode => {
                let words: Vec<_> = command.iter().chain(args).collect();
                json!({ "type": "local", "command": words, "environment": env })
            }
            Shape::Typed(key) if url.is_some() => {
                json!({ key: transport.unwrap_or(Transport::Http), "url": url, "headers": headers })
            }
            _ => {
                json!({ "command": command, "args": args, "env": env, "url": url, "headers": headers })
            }
        };
        match self.reference {
            Some(start) => respell(&mut value, start),
            None if server.values().any(|(.., text)| text.contains("${")) => {
                return Err("has no references to variables");
            }
            None => {}
        }
        Ok(without_unset(value))
    }
}

pub(crate) fn own(context: &mut Context<'_>, agent: &Agent) {
    let servers = &context.project().mcp_servers;
    if servers.is_empty() {
        return;
    } else if agent.servers.is_empty() {
        return context.warn(format!(
            "{} takes no MCP servers from a project: add them to its own settings",
            agent.name
        ));
    }
    for file in agent.servers {
        let mut entries = Vec::new();
        for (name, server) in servers {
            match file.spell(server) {
                Ok(value) => entries.push(Entry::default(&[file.key, name], value)),
                Err(lack) => context.warn(format!(
                    "{} {lack}, so it does not get the server `{name}`: add that to its own \
                     settings",
                    agent.name
                )),
            }
        }
        if !entries.is_empty() {
            context.add(Output::new(file.path, Content::Entries(entries)));
        }
    }
}

/// Codex expands nothing. It has keys that name variables instead.
fn codex(server: &Server) -> Result<Value, &'static str> {
    if server.transport == Some(Transport::Sse) {
        return Err("has no `sse` transport");
    }
    let mut literal: [IndexMap<&str, &str>; 2] = Default::default();
    let mut passed = Vec::new();
    let mut from_variables = IndexMap::new();
    let mut bearer = None;
    for (key, name, text) in server.values() {
        let is = |start: &str, variable| text == format!("{start}${{{variable}}}");
        match (key, variables(text).next()) {
            ("env", None) => _ = literal[0].insert(name, text),
            ("headers", None) => _ = literal[1].insert(name, text),
            (_, None) => {}
            ("env", Some(variable)) if is("", name) => passed.push(variable),
            ("headers", Some(variable)) if is("", variable) => {
                from_variables.insert(name, variable);
            }
            ("headers", Some(variable))
                if is("Bearer ", variable) && name.eq_ignore_ascii_case("authorization") =>
            {
                bearer = Some(variable);
            }
            ("env", _) => return Err("passes a variable on only whole and under its own name"),
            ("headers", _) => {
                return Err("takes a variable only as a whole header or a bearer token");
            }
            _ => return Err("has no variables in a command, its arguments or an address"),
        }
    }
    Ok(json!({
        "command": server.command,
        "args": server.args,
        "env_vars": passed,
        "env": literal[0],
        "url": server.url,
        "bearer_token_env_var": bearer,
        "http_headers": literal[1],
        "env_http_headers": from_variables,
    }))
}

fn respell(value: &mut Value, start: &str) {
    match value {
        Value::String(text) => *text = text.replace("${", start),
        Value::Array(items) => items.iter_mut().for_each(|item| respell(item, start)),
        Value::Object(map) => map.values_mut().for_each(|item| respell(item, start)),
        _ => {}
    }
}

fn without_unset(mut value: Value) -> Value {
    if let Value::Object(map) = &mut value {
        map.retain(|_, value| !is_unset(value));
    }
    value
}
