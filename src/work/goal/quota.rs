//! What a goal may spend, in all or in any period of a given length.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use loopgen_ir::Limits;
use loopgen_ir::goal::MAX_TOKENS;
use serde::{Deserialize, Serialize};

use crate::base::clock;
use crate::base::clock::span;
use crate::base::error::{Error, Result};
use crate::base::spend::{Spend, dollars};
use crate::base::text::count;
use crate::work::budget::Limit;

const LONGEST_PERIOD: Duration = Duration::from_hours(366 * 24);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Quota {
    pub(crate) turns: Option<u32>,
    pub(crate) tokens: Option<u64>,
    pub(crate) usd: Option<f64>,
    /// A charge counts for this long. The window rolls, so no burst can straddle two periods.
    pub(crate) per_seconds: Option<u64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(into = "Row", try_from = "Row")]
pub(super) struct Charge {
    pub(super) at: Timestamp,
    pub(super) spend: Spend,
}

/// A charge as bare numbers, because a checkpoint holds thousands.
type Row = (i64, Option<f64>, f64, bool, u32, u64, u64);

impl From<Charge> for Row {
    fn from(
        Charge {
            at,
            spend:
                Spend {
                    usd,
                    known_usd,
                    estimated,
                    turns,
                    tokens,
                    millis,
                },
        }: Charge,
    ) -> Self {
        (
            at.as_millisecond(),
            usd,
            known_usd,
            estimated,
            turns,
            tokens,
            millis,
        )
    }
}

impl TryFrom<Row> for Charge {
    type Error = jiff::Error;

    fn try_from(
        (at, usd, known_usd, estimated, turns, tokens, millis): Row,
    ) -> Result<Self, Self::Error> {
        Ok(Self {
            at: Timestamp::from_millisecond(at)?,
            spend: Spend {
                usd,
                known_usd,
                estimated,
                turns,
                tokens,
                millis,
            },
        })
    }
}

impl Quota {
    /// This quota with the limits that `changes` sets.
    pub(crate) fn changed_by(self, changes: Self) -> Result<Self> {
        let quota = Self {
            turns: changes.turns.or(self.turns),
            tokens: changes.tokens.or(self.tokens),
            usd: changes.usd.or(self.usd),
            per_seconds: changes.per_seconds.or(self.per_seconds),
        };
        if quota.per_seconds.is_some() && quota.is_unlimited() {
            return Err(Error::new("the quota has a period but no limit")
                .help("also give a limit on turns, tokens or dollars")
                .at("per"));
        }
        Ok(quota)
    }

    pub(crate) fn is_unlimited(&self) -> bool {
        self.limits() == Limits::default()
    }

    /// The charges that count at `now`.
    pub(super) fn used(&self, charges: &[Charge], now: Timestamp) -> Spend {
        total(
            charges
                .iter()
                .filter(|charge| self.lapses(charge).is_none_or(|end| now < end)),
        )
    }

    pub(super) fn is_spent_by(&self, used: &Spend) -> bool {
        used.reached(&self.limits()).next().is_some()
    }

    /// This quota with the same allowance again, for each limit that `used` has reached.
    pub(super) fn renewed(mut self, used: &Spend) -> Self {
        for limit in used.reached(&self.limits()) {
            match limit {
                Limit::Turns => self.turns = self.turns.map(|it| it.saturating_add(used.turns)),
                Limit::Tokens => {
                    let sum = self.tokens.map(|it| it.saturating_add(used.tokens));
                    self.tokens = sum.map(|sum| sum.min(MAX_TOKENS));
                }
                Limit::Usd => self.usd = self.usd.map(|usd| usd + used.known_usd),
                Limit::Minutes => {}
            }
        }
        self
    }

    /// When enough charges will have lapsed for one more turn, if they ever do.
    pub(super) fn refills_at(&self, charges: &[Charge]) -> Option<Timestamp> {
        let mut newest_first = charges.to_vec();
        newest_first.sort_by_key(|charge| std::cmp::Reverse(charge.at));
        let mut kept = Spend::default();
        let last_straw = newest_first.iter().find(|charge| {
            kept += charge.spend;
            self.is_spent_by(&kept)
        });
        self.lapses(last_straw?)
    }

    /// Such as "2 of 4 turns, $1.20 of $5.00 per 24h".
    pub(crate) fn against(&self, used: &Spend) -> String {
        let turns = self
            .turns
            .map(|turns| format!("{} of {}", used.turns, count(turns, "turn")));
        let tokens = self
            .tokens
            .map(|tokens| format!("{} of {tokens} tokens", used.tokens));
        let cost = if used.usd.is_none() && used.known_usd == 0.0 {
            "an unknown part".to_owned()
        } else {
            used.cost()
        };
        self.sentence([
            turns,
            tokens,
            self.usd.map(|usd| format!("{cost} of {}", dollars(usd))),
        ])
    }

    fn sentence(&self, limits: [Option<String>; 3]) -> String {
        if self.is_unlimited() {
            return "no limit".to_owned();
        }
        let period = self
            .per_seconds
            .map(|seconds| format!(" per {}", span(Duration::from_secs(seconds))));
        limits.into_iter().flatten().collect::<Vec<_>>().join(", ") + &period.unwrap_or_default()
    }

    fn limits(&self) -> Limits {
        Limits {
            usd: self.usd,
            minutes: None,
            turns: self.turns,
            tokens: self.tokens,
        }
    }

    fn lapses(&self, charge: &Charge) -> Option<Timestamp> {
        self.per_seconds.map(|seconds| later(charge.at, seconds))
    }
}

impl fmt::Display for Quota {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let turns = self.turns.map(|turns| count(turns, "turn"));
        f.pad(&self.sentence([
            turns,
            self.tokens.map(|tokens| format!("{tokens} tokens")),
            self.usd.map(dollars),
        ]))
    }
}

pub(super) fn total<'a>(charges: impl IntoIterator<Item = &'a Charge>) -> Spend {
    charges
        .into_iter()
        .fold(Spend::default(), |mut total, charge| {
            total += charge.spend;
            total
        })
}

pub(super) fn later(time: Timestamp, seconds: u64) -> Timestamp {
    time.checked_add(Duration::from_secs(seconds))
        .unwrap_or(Timestamp::MAX)
}

/// The seconds of a lease or of a quota's period.
pub(crate) fn parse_period(text: &str) -> Result<u64> {
    let period = clock::parse_duration(text)?.unsigned_abs();
    if !(Duration::from_secs(1)..=LONGEST_PERIOD).contains(&period) {
        return Err(Error::new(format!("{text:?} is out of range"))
            .help("give a time between a second and a year"));
    }
    Ok(period.as_secs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rolling_quota_refills_when_enough_has_lapsed_and_not_before() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let charges = [(0, 1.0), (10, 4.0), (20, 2.0)].map(|(second, usd)| Charge {
            at: at(second),
            spend: Spend::turn(Some(usd), 0),
        });
        let quota = Quota {
            usd: Some(5.0),
            per_seconds: Some(100),
            ..Quota::default()
        };
        assert_eq!(quota.refills_at(&charges), Some(at(110)));
        assert_eq!(
            [109, 110].map(|now| quota.is_spent_by(&quota.used(&charges, at(now)))),
            [true, false]
        );
        assert_eq!(
            Quota {
                per_seconds: None,
                ..quota
            }
            .refills_at(&charges),
            None
        );
    }
}
