//! A typed template, with a `list` callback that also feeds completion.
//!
//! `cargo run -- list --remote "cargo run -q --example orders"`

use resourcery::{Entry, Error, Json, Params, Resource, Server};
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
struct Order {
    id: u64,
    status: &'static str,
    total_cents: u32,
}

static ORDERS: [Order; 2] = [
    Order { id: 1001, status: "shipped", total_cents: 2380 },
    Order { id: 1002, status: "paid", total_cents: 5600 },
];

#[derive(Deserialize)]
struct OrderId {
    id: u64,
}

async fn order(Params(OrderId { id }): Params<OrderId>) -> Option<Json<&'static Order>> {
    ORDERS.iter().find(|order| order.id == id).map(Json)
}

async fn all_orders() -> Vec<Entry> {
    let entry = |order: &Order| {
        Entry::new(format!("db://orders/{}", order.id)).name(format!("Order {}", order.id))
    };
    ORDERS.iter().map(entry).collect()
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let orders = Resource::new("db://orders/{id}").description("One order").list(all_orders);
    Server::new("shop").resource(orders, order).serve_stdio().await
}
