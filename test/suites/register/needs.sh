# What this suite needs, and the benchmark too.
need_conda postgres postgresql=17 pgvector
need_conda redis redis-server
need_packages test/suites/register
ln -sfn ../../../.. test/suites/register/node_modules/stagewire
