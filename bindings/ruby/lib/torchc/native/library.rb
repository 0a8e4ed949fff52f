# frozen_string_literal: true

module Torch
  module Native
    # Finds and opens libtorchc.
    module Library
      FILE = "libtorchc.so.0"
      FOLDERS = %w[/usr/local/lib /usr/local/lib64 /opt/torchc/lib].freeze
      ADVICE = <<~TEXT
        Build and install it with `make install` in torchc's source tree, or unpack a release.
        If it is not in a usual place, set TORCHC_LIBRARY to the path of libtorchc.so or of its folder.
      TEXT

      class << self
        def function(symbol)
          @library ||= open_first(candidates)
          @library.find_function(symbol) or
            raise LoadError, "#{@library.name} lacks #{symbol}; it is older than this gem.\n#{ADVICE}"
        end

        private

        # A library that was asked for by name is never replaced by another.
        def candidates
          chosen = ENV.fetch("TORCHC_LIBRARY", "")
          return [File.directory?(chosen) ? File.join(chosen, FILE) : chosen] unless chosen.empty?

          prefixes = { "CONDA_PREFIX" => "lib", "HOME" => ".local/lib" }.filter_map do |variable, folder|
            File.join(ENV.fetch(variable), folder) if ENV.key?(variable)
          end
          [FILE, *(prefixes + FOLDERS).map { |folder| File.join(folder, FILE) }]
        end

        def open_first(paths)
          failures = paths.map do |path|
            return FFI::DynamicLibrary.open(path, FFI::DynamicLibrary::RTLD_LAZY | FFI::DynamicLibrary::RTLD_LOCAL)
          rescue LoadError => e
            "  #{e.message}\n"
          end
          raise LoadError, "torchc cannot load its library.\n#{failures.join}#{ADVICE}"
        end
      end
    end
  end
end
