//! The record of skills' tool calls, and the figures that come from it.

use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::Store;

pub struct SkillCall<'a> {
    pub skill: &'a str,
    pub version: &'a str,
    pub tool: &'a str,
    pub arguments: Value,
    pub error_type: Option<&'a str>,
    pub took: Duration,
    /// The share of the result's fields that were not empty.
    pub filled: Option<f64>,
}

#[derive(Serialize, sqlx::FromRow)]
pub struct SkillFigures {
    pub skill: String,
    pub version: String,
    #[serde(skip)]
    pub day: Option<chrono::NaiveDate>,
    pub calls: i64,
    pub success_rate: f64,
    pub invalid_argument_rate: f64,
    pub median_ms: f64,
    pub p95_ms: f64,
    pub filled_rate: Option<f64>,
}

impl Store {
    pub async fn record_call(&self, call: &SkillCall<'_>) -> Result<()> {
        sqlx::query("INSERT INTO skill_calls VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(call.skill)
            .bind(call.version)
            .bind(call.tool)
            .bind(&call.arguments)
            .bind(call.error_type)
            .bind(call.took.as_secs_f64() * 1000.0)
            .bind(call.filled)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// By skill, and then by version in the order of their first use.
    pub async fn skill_figures(
        &self,
        only: Option<&str>,
        days: u16,
        by_day: bool,
    ) -> Result<Vec<SkillFigures>> {
        let query = sqlx::query_as(
            "SELECT skill, version, CASE WHEN $3 THEN (called_at AT TIME ZONE 'UTC')::date END AS day,
                    count(*) AS calls, avg((error_type IS NULL)::int)::float8 AS success_rate,
                    avg((error_type IS NOT DISTINCT FROM 'invalid_arguments')::int)::float8 AS invalid_argument_rate,
                    percentile_cont(0.5) WITHIN GROUP (ORDER BY milliseconds) AS median_ms,
                    percentile_cont(0.95) WITHIN GROUP (ORDER BY milliseconds) AS p95_ms, avg(filled) AS filled_rate
             FROM skill_calls WHERE coalesce(skill = $1, true) AND called_at > now() - $2 * interval '1 day'
             GROUP BY skill, version, day ORDER BY skill, min(min(called_at)) OVER (PARTITION BY skill, version), day",
        );
        Ok(query.bind(only).bind(i32::from(days)).bind(by_day).fetch_all(&self.pool).await?)
    }
}
