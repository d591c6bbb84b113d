//! What a person can do to a workflow, as changes to the data of its file.

use indexmap::IndexMap;
use loopgen_ir::check_id;
use loopgen_ir::workflow::{self, AUTO, End, outcome};
use loopgen_ir::yaml::Document;
use serde_json::{Map, Value, json};

use crate::base::error::{Error, Result};

pub(crate) enum Edit<'a> {
    /// Sets the value at `keys`, from the top of the file. Null removes it.
    Set {
        keys: Vec<&'a str>,
        value: Value,
    },
    /// Leads one outcome of a step to `target`, adding the outcome if it is new.
    Route {
        step: &'a str,
        outcome: &'a str,
        target: &'a str,
    },
    RemoveOutcome {
        step: &'a str,
        outcome: &'a str,
    },
    /// Puts a step called `name` on the first edge out of `after`. `kind` is its key, such as
    /// `gate`.
    Add {
        after: &'a str,
        name: &'a str,
        kind: &'a str,
    },
    /// Whatever led to the step then leads to where its first edge did, unless that would let work
    /// go on that has not passed.
    Remove {
        step: &'a str,
    },
    Rename {
        step: &'a str,
        name: &'a str,
    },
}

/// By step and outcome, where each edge leads, those that the file only implies included.
type Edges = IndexMap<String, IndexMap<String, String>>;
type Steps = Map<String, Value>;

impl Edit<'_> {
    pub(super) fn apply(&self, file: &mut Value) -> Result<()> {
        let mut edges = edges(file)?;
        match *self {
            Self::Set {
                ref keys,
                ref value,
            } => {
                if let ["steps", step, ..] = keys[..] {
                    out_of(&mut edges, step)?;
                }
                set(file, keys, value);
                return Ok(());
            }
            Self::Route {
                step,
                outcome,
                target,
            } => {
                check_id(outcome).map_err(|rule| {
                    Error::new(format!("`{outcome}` cannot name an outcome")).help(rule)
                })?;
                out_of(&mut edges, step)?.insert(outcome.to_owned(), target.to_owned());
            }
            Self::RemoveOutcome { step, outcome } => {
                let own = out_of(&mut edges, step)?;
                if own.len() == 1 {
                    return Err(Error::new(format!("`{step}` needs one way out"))
                        .help("add another outcome first"));
                }
                own.shift_remove(outcome);
            }
            Self::Add { after, name, kind } => add(file, &mut edges, after, name, kind)?,
            Self::Remove { step } => {
                let onward = out_of(&mut edges, step)?
                    .values()
                    .find(|target| *target != step)
                    .cloned()
                    .unwrap_or_else(|| End::Done.to_string());
                if edges.len() == 1 {
                    return Err(
                        Error::new("a workflow needs one step").help("add another step first")
                    );
                }
                close_side_roads(steps(file)?, &mut edges, step, &onward);
                steps(file)?.shift_remove(step);
                edges.shift_remove(step);
                redirect(steps(file)?, &mut edges, step, &onward, None);
            }
            Self::Rename { step, name } if step == name => {}
            Self::Rename { step, name } => {
                let own = out_of(&mut edges, step)?.clone();
                let steps = steps(file)?;
                require_free(steps, name)?;
                let rename = |(key, value): (String, Value)| {
                    (if key == step { name.to_owned() } else { key }, value)
                };
                *steps = std::mem::take(steps).into_iter().map(rename).collect();
                edges.insert(name.to_owned(), own);
                redirect(steps, &mut edges, step, name, Some(name));
            }
        }
        write_edges(file, &edges)
    }
}

fn set(node: &mut Value, keys: &[&str], value: &Value) {
    let Some((key, deeper)) = keys.split_first() else {
        return value.clone_into(node);
    };
    if !node.is_object() {
        *node = json!({});
    }
    let Some(map) = node.as_object_mut() else {
        return;
    };
    if !map.contains_key(*key) {
        // Settings read best above the long parts, and the way out last.
        let at = map
            .keys()
            .position(|key| ["steps", "prompt", "next"].contains(&key.as_str()))
            .unwrap_or(map.len());
        map.shift_insert(at, (*key).to_owned(), Value::Null);
    }
    set(&mut map[*key], deeper, value);
    if map[*key].is_null() || map[*key] == json!({}) {
        map.shift_remove(*key);
    }
}

fn add(file: &mut Value, edges: &mut Edges, after: &str, name: &str, kind: &str) -> Result<()> {
    let step = match kind {
        "agent" => json!({ "agent": AUTO }),
        "check" => json!({ "check": "all" }),
        "gate" => json!({ "gate": "Go on?" }),
        "pullRequest" => json!({ "pullRequest": "draft" }),
        _ => {
            return Err(Error::new(format!("`{kind}` is not a kind of step"))
                .help("choose one from the list"));
        }
    };
    let steps = steps(file)?;
    require_free(steps, name)?;
    let first = out_of(edges, after)?.values_mut().next();
    let onward = first.map(|target| std::mem::replace(target, name.to_owned()));
    let at = steps
        .keys()
        .position(|key| key == after)
        .map_or(steps.len(), |index| index + 1);
    steps.shift_insert(at, name.to_owned(), step);

    let mut own = out_of(&mut self::edges(file)?, name)?.clone();
    if let Some((target, onward)) = own.values_mut().next().zip(onward) {
        *target = onward;
    }
    edges.insert(name.to_owned(), own);
    Ok(())
}

/// Before `removed` goes, stops what led there by a failure or another side road from leading
/// `onward` in its place, past a person's say or straight to the finish. Used-up rounds ask a person
/// instead.
fn close_side_roads(steps: &mut Steps, edges: &mut Edges, removed: &str, onward: &str) {
    let is_a = |step: &str, kind: &str| steps.get(step).is_some_and(|it| !it[kind].is_null());
    let finishes = is_a(onward, "pullRequest") || onward == End::Done.as_str();
    let onward_place = edges.get_index_of(onward);
    let order: Vec<String> = edges.keys().cloned().collect();
    for (place, (from, own)) in edges.iter_mut().enumerate() {
        let skips_a_gate = is_a(removed, "gate") && onward_place > Some(place);
        // A check that goes back when it passes is one that is meant to fail.
        let wants_failure = (own.get(outcome::PASS)).is_some_and(|to| order[..=place].contains(to));
        for (index, (by, target)) in own.iter_mut().enumerate() {
            // A gate's choices are all a person's say.
            let is_side_road = index > 0 && !is_a(from, "gate");
            let is_failure = by == outcome::FAIL && is_a(from, "check");
            let is_unsafe = (is_side_road || is_failure) && finishes
                || (is_side_road || is_failure && !wants_failure) && skips_a_gate;
            if target == removed && is_unsafe {
                *target = End::Stop.to_string();
            }
        }
    }
    for step in steps.values_mut() {
        if step["exhausted"] == removed {
            set(step, &["exhausted"], &Value::Null);
        }
    }
}

/// Leads all that went to `old` to `target`. Those that read it read `read` instead, if anything.
fn redirect(steps: &mut Steps, edges: &mut Edges, old: &str, target: &str, read: Option<&str>) {
    edges
        .values_mut()
        .flat_map(IndexMap::values_mut)
        .filter(|to| *to == old)
        .for_each(|to| target.clone_into(to));
    for step in steps.values_mut() {
        if step["exhausted"] == old {
            step["exhausted"] = target.into();
        }
        if let Some(reads) = step["reads"]
            .as_array()
            .filter(|reads| reads.contains(&old.into()))
        {
            let kept = |name: &Value| {
                if name == old {
                    read.map(Value::from)
                } else {
                    Some(name.clone())
                }
            };
            let reads: Vec<Value> = reads.iter().filter_map(kept).collect();
            set(
                step,
                &["reads"],
                &if reads.is_empty() {
                    Value::Null
                } else {
                    reads.into()
                },
            );
        }
    }
}

/// Writes `next` for the steps that do not already lead where they should, and for no others.
fn write_edges(file: &mut Value, wanted: &Edges) -> Result<()> {
    for (name, found) in edges(file)? {
        let Some(wanted) = wanted.get(&name).filter(|wanted| **wanted != found) else {
            continue;
        };
        let step = steps(file)?.get_mut(&name).ok_or_else(unreadable)?;
        step["next"] = match wanted.get(outcome::DONE) {
            Some(target) if wanted.len() == 1 && step["gate"].is_null() => json!(target),
            _ => json!(wanted),
        };
    }
    Ok(())
}

fn edges(file: &Value) -> Result<Edges> {
    let yaml = loopgen_ir::yaml::to_flow(file);
    let sketch = workflow::sketch("", &Document::new("", &yaml)).ok_or_else(unreadable)?;
    let own = |(name, step): (String, workflow::Step)| {
        let next = step.next.into_iter();
        let mut own: IndexMap<_, _> = next.map(|(by, to)| (by, to.to_string())).collect();
        // A check's outcomes resolve in a fixed order, whatever the file's.
        let written = file["steps"][&name]["next"].as_object();
        if let Some(written) = written.filter(|written| written.len() == own.len()) {
            own.sort_by_cached_key(|by, _| written.keys().position(|key| key == by));
        }
        (name, own)
    };
    Ok(sketch.steps.into_iter().map(own).collect())
}

/// The outcome of `step` on whose edge a new step would go.
pub(crate) fn first_outcome(file: &Value, step: &str) -> Option<String> {
    edges(file).ok()?.get(step)?.keys().next().cloned()
}

fn out_of<'a>(edges: &'a mut Edges, step: &str) -> Result<&'a mut IndexMap<String, String>> {
    edges.get_mut(step).ok_or_else(|| {
        Error::new(format!("there is no step `{step}`")).help("choose one on the track")
    })
}

fn steps(file: &mut Value) -> Result<&mut Steps> {
    file.get_mut("steps")
        .and_then(Value::as_object_mut)
        .ok_or_else(unreadable)
}

fn require_free(steps: &Steps, name: &str) -> Result<()> {
    check_id(name).map_err(|rule| Error::new(format!("`{name}` cannot name a step")).help(rule))?;
    if steps.contains_key(name) || name.parse::<End>().is_ok() {
        return Err(Error::new(format!("the name `{name}` is taken")).help("choose another"));
    }
    Ok(())
}

fn unreadable() -> Error {
    Error::new("the workflow's file has a mistake that stops it from being read")
        .help("mend it in the YAML first")
}
