create table customers (id text primary key, name text, plan text);
create table tickets (id uuid primary key, customer text, body text, team text, priority int, status text, opened_at timestamptz);
create table events (id uuid primary key, ticket uuid, kind text);
insert into customers select 'c-' || n, 'Customer ' || n, case when n % 2 = 0 then 'pro' else 'free' end from generate_series(1, 500) n;
