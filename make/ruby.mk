.PHONY: ruby-deps lint-ruby format-ruby gem

RUBY_PACKAGES := ruby ruby-ffi ruby-minitest rubocop
RUBY_FOLDERS := bindings/ruby tests/ruby examples/ruby bench/ruby

test bench: ruby-deps
lint: lint-ruby
format: format-ruby

ruby-deps:
	@ruby -e 'require "ffi"; gem "minitest"; gem "rubocop"; exit RUBY_VERSION >= "3.1"' 2>/dev/null || { \
	  if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
	    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $(RUBY_PACKAGES); \
	  else \
	    echo "This needs Ruby 3.1 or later with the gems ffi, minitest and rubocop." >&2; \
	    echo "On Debian or Ubuntu: sudo apt-get install $(RUBY_PACKAGES)" >&2; exit 1; \
	  fi; }

lint-ruby: ruby-deps library
	rubocop --format quiet $(RUBY_FOLDERS)
	TORCHC_LIBRARY=build/lib ruby -w -I bindings/ruby/lib tests/ruby/lint.rb
	TORCHC_LIBRARY=build/lib ruby -I bindings/ruby/lib tests/ruby/types.rb

format-ruby: ruby-deps
	rubocop --format quiet --autocorrect $(RUBY_FOLDERS)

gem: ruby-deps
	rm -rf build/gem && mkdir -p dist build/gem
	cp -RL bindings/ruby/. LICENSE build/gem
	gem build -C build/gem torchc.gemspec --output $(CURDIR)/dist/torchc.gem
