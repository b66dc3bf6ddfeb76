//! A Pulumi provider for PowerShell resources.

mod grpc;
mod package;
mod provider;
mod timed_read;
mod values;

use std::error::Error;
use std::net::Ipv4Addr;
use std::process::ExitCode;

use tokio::net::TcpListener;
use tokio_stream::wrappers::TcpListenerStream;
use winvoke_provider_client::Resource;

async fn serve() -> Result<(), Box<dyn Error>> {
    let provider = provider::Provider::new(Resource::discover()?);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    // Ctrl-C reaches the whole process group, but Pulumi decides when this ends.
    tokio::spawn(async { while tokio::signal::ctrl_c().await.is_ok() {} });
    // Pulumi reads the port from the first line.
    println!("{}", listener.local_addr()?.port());
    let server = tonic::transport::Server::builder().add_service(grpc::Routes(provider.into()));
    Ok(server
        .serve_with_incoming(TcpListenerStream::new(listener))
        .await?)
}

#[tokio::main]
async fn main() -> ExitCode {
    serve().await.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
