//! Files that were sent on the web. They wait here, since workers share no disk.

use std::path::Path;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use uuid::Uuid;

use super::Store;

const PIECE_BYTES: u64 = 4_000_000;

impl Store {
    pub async fn put_upload(&self, path: &Path) -> Result<Uuid> {
        let (id, mut file) = (Uuid::new_v4(), tokio::fs::File::open(path).await?);
        for place in 0_i32.. {
            let mut piece = Vec::new();
            if (&mut file).take(PIECE_BYTES).read_to_end(&mut piece).await? == 0 {
                break;
            }
            let query = sqlx::query("INSERT INTO upload_pieces VALUES ($1, $2, $3)");
            query.bind(id).bind(place).bind(piece).execute(&self.pool).await?;
        }
        Ok(id)
    }

    pub async fn get_upload(&self, id: Uuid, to: &Path) -> Result<()> {
        let mut file = tokio::fs::File::create(to).await?;
        for place in 0_i32.. {
            let query = sqlx::query_scalar(
                "SELECT bytes FROM upload_pieces WHERE upload = $1 AND place = $2",
            );
            let piece: Option<Vec<u8>> =
                query.bind(id).bind(place).fetch_optional(&self.pool).await?;
            let Some(piece) = piece else { break };
            file.write_all(&piece).await?;
        }
        Ok(file.flush().await?)
    }

    pub async fn drop_upload(&self, id: Uuid) -> Result<()> {
        sqlx::query("DELETE FROM upload_pieces WHERE upload = $1")
            .bind(id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
